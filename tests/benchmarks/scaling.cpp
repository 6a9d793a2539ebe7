// How the core's time and peak memory grow with the number of guarded accesses, in four shapes of module.
#include <malloc.h>
#include <spvguard/rewrite.h>

#include <algorithm>
#include <cstdlib>
#include <spirv-tools/libspirv.hpp>
#include <string>

#include "tests/benchmarks/timing.h"

namespace {

size_t bytes_in_use = 0, peak_bytes = 0;

void* counted(void* block) {
  if (!block) throw std::bad_alloc();
  peak_bytes = std::max(peak_bytes, bytes_in_use += malloc_usable_size(block));
  return block;
}

void release(void* block) {
  bytes_in_use -= malloc_usable_size(block);
  std::free(block);
}

}  // namespace

void* operator new(size_t size) { return counted(std::malloc(size)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return counted(memalign(static_cast<size_t>(alignment), size));
}
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, size_t, std::align_val_t) noexcept { release(block); }

namespace spvguard::bench {
namespace {

// A module is its preamble, `opening` for each access, `closing` for each in reverse, and its end. In the
// patterns `#` is the access's number, `+` the next, and `@` the access: a load whose index is the last one's value.
struct Shape {
  const char *name, *opening, *closing;
};

constexpr const char* kPreamble = R"(OpCapability Shader OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main" %data OpExecutionMode %main LocalSize 1 1 1
  OpDecorate %Array ArrayStride 4 OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 0
  OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
  %void = OpTypeVoid %bool = OpTypeBool %uint = OpTypeInt 32 0 %zero = OpConstant %uint 0 %one = OpConstant %uint 1
  %Array = OpTypeRuntimeArray %uint %Block = OpTypeStruct %Array %Main = OpTypeFunction %void
  %Callee = OpTypeFunction %void %uint %Pointer = OpTypePointer StorageBuffer %Block
  %Element = OpTypePointer StorageBuffer %uint %data = OpVariable %Pointer StorageBuffer
  %main = OpFunction %void None %Main %entry = OpLabel %v0 = OpCopyObject %uint %zero )";

constexpr Shape kShapes[] = {
    {"One block", "@ %v+ = OpCopyObject %uint %got# ", ""},
    {"Many blocks",
     "%odd# = OpINotEqual %bool %v# %zero OpBranch %head# %head# = OpLabel OpSelectionMerge %join# None "
     "OpBranchConditional %odd# %then# %join# %then# = OpLabel @ OpBranch %join# %join# = OpLabel "
     "%v+ = OpPhi %uint %got# %then# %v# %head# ",
     ""},
    {"Nested loops",
     "OpBranch %head# %head# = OpLabel @ %v+ = OpCopyObject %uint %got# %more# = OpINotEqual %bool %got# %zero "
     "OpLoopMerge %done# %again# None OpBranchConditional %more# %body# %done# %body# = OpLabel ",
     "OpBranch %again# %again# = OpLabel OpBranch %head# %done# = OpLabel "},
    {"A chain of calls",
     "@ %old# = OpAtomicIIncrement %uint %at# %one %zero %call# = OpFunctionCall %void %f+ %got# OpReturn "
     "OpFunctionEnd "
     "%f+ = OpFunction %void None %Callee %v+ = OpFunctionParameter %uint %start+ = OpLabel ",
     ""},
};

void expand(std::string& text, std::string_view pattern, int number) {
  for (const char letter : pattern) {
    if (letter == '@') {
      expand(text, "%at# = OpAccessChain %Element %data %zero %v# %got# = OpLoad %uint %at#", number);
    } else if (letter == '#' || letter == '+') {
      text += std::to_string(number + (letter == '+'));
    } else {
      text += letter;
    }
  }
}

Words generate(const Shape& shape, int accesses) {
  std::string text = kPreamble;
  for (int number = 0; number < accesses; ++number) expand(text, shape.opening, number);
  for (int number = accesses; number-- > 0;) expand(text, shape.closing, number);
  Words module;
  if (!spvtools::SpirvTools(SPV_ENV_VULKAN_1_2).Assemble(text + "OpReturn OpFunctionEnd", &module)) {
    throw std::runtime_error(std::string("cannot assemble: ") + shape.name);
  }
  return module;
}

void measure(const Shape& shape, int accesses) {
  const Words module = generate(shape, accesses);
  const size_t before = peak_bytes = bytes_in_use;
  const Rewritten result = rewrite(module);
  const auto peak = static_cast<double>(peak_bytes - before);
  if (result.summary.guarded < static_cast<uint32_t>(accesses)) {
    throw std::runtime_error(std::string(shape.name) + " was not guarded: " + result.error);
  }
  double fastest = 1e30;
  for (int round = 0; round < 3; ++round) fastest = std::min(fastest, seconds_for([&] { rewrite(module); }));
  const auto larger = static_cast<double>(std::max(module.size(), result.words.size()) * sizeof(Word));
  std::printf("| %s | %d | %.1f | %.2f | %.1f | %.1f |\n", shape.name, accesses, fastest * 1e3,
              fastest * 1e6 / accesses, peak / 1e6, peak / larger);
}

}  // namespace
}  // namespace spvguard::bench

int main() {
  return spvguard::bench::reporting_errors([] {
    std::printf("| Shape | Accesses | ms | µs each | Peak MB | Times the output |\n|---|---|---|---|---|---|\n");
    for (const auto& shape : spvguard::bench::kShapes) {
      for (const int accesses : {1'000, 10'000, 100'000}) spvguard::bench::measure(shape, accesses);
    }
  });
}
