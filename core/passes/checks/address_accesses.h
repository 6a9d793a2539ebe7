// Finds the accesses that go through a device address, and the address that each one starts from.
#pragma once

#include <vector>

#include "core/analysis/access_extents.h"
#include "core/analysis/control_flow.h"
#include "core/passes/bounds/matrix_extents.h"
#include "core/passes/bounds/zeroable_types.h"

namespace spvguard::checks {

// An access belongs to the buffer that its root lies in. The root is the pointer before any index or offset is applied.
struct AddressRoot {
  Id pointer = 0;
  bool has_arithmetic = false;  // Something was added to it, as in `p + i`, so it may be just past its buffer's end.
};

struct AddressAccess {
  Instruction* instruction;  // A load, a store or an atomic. Its pointer is operand 0.
  BlockNumber block;
  AddressRoot root;
  Extent extent;
  uint32_t promised_alignment;                // From the Aligned operand, or else that of the extent.
  std::optional<bounds::MatrixLines> matrix;  // For a cooperative matrix, whose extent is that of its first element.
};

class AddressAccesses {
 public:
  explicit AddressAccesses(Module& module) : module_(module), paths_(module) {}

  struct Found {
    std::vector<AddressAccess> accesses;
    std::vector<const Instruction*> unchecked;  // They touch memory through an address, and cannot be given a check.
  };
  Found find(const Function& function);

  // Turns each copy through an address into a load and a store, which `find` needs.
  void lower_copies();

  const Path& path_of(const AddressAccess& access) { return paths_.of(access.instruction->operand(0)); }

 private:
  bool is_address(Id id) const;
  bool has_address_operand(const Instruction& instruction) const;
  std::optional<AddressAccess> describe(Instruction& access, BlockNumber block);
  AddressRoot root_of(Id pointer) const;
  Id pointer_behind(Id integer) const;

  Module& module_;
  PointerPaths paths_;
  AccessExtents extents_{module_};
  bounds::ZeroableTypes zeros_{true};
};

}  // namespace spvguard::checks
