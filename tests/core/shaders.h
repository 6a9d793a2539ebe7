// Short ways to write the modules and options of the core's tests.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tests/core/listing.h"
#include "tests/support/rewriting.h"
#include "tests/support/spirv.h"

namespace spvguard::test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A GLSL shader. It has the private variables `uint i, j, r` and `int s`, of which the analysis knows nothing.
// `declarations` starts on line 100 and `body`, which is that of main, on line 200.
struct Glsl {
  std::string declarations, body;
  std::string stage = "comp", target = "vulkan1.2", flags;

  operator Words() const;
};

// A compute shader in assembly, whose variables get names and, from SPIR-V 1.4, a place in the interface. It has
//   types       %void %action %bool %uint %int %float
//   constants   %true %u0 %u1 %u2 %u3 %u4 %u8 %u99
//   workgroup   uint %a[4], of type %four; and the pointer types %to_four and %to_element
//   unknowns    the uints %i and %j and the bool %c
struct Spirv {
  std::string header;  // Capabilities, extensions and imports.
  std::string annotations, globals;
  std::string body;  // From after the label %entry up to the last OpReturn.
  std::string functions;
  std::string target = "vulkan1.1", memory_model = "Logical GLSL450";

  operator Words() const;
};

inline const std::string kVariablePointers = "OpCapability VariablePointers\n";

// Adds `buffer { uint count; uint data[]; } b`, with the pointer types %to_block and %to_word.
Spirv with_buffer(Spirv module);

// What spirv-opt -O makes of it.
Words optimized(const Words& module);

// Whether the installed assembler has heard of a capability.
bool tools_know(const std::string& capability);

Options under(Policy policy);

inline constexpr uint64_t kSlotAddress = 0x700001000;
Options reporting(Options options = {});

// The counts that are not zero, and the ids of reasons and notes: "guarded 1, clamped_pointer 1". Accesses whose
// indices are all constants in range are left out.
std::string counts(const Rewritten& result);

// The offset of the first instruction with this opcode.
size_t offset_of(const Words& module, Word opcode);

}  // namespace spvguard::test
