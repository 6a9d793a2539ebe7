// Lists every access that invocations can share, and then drops those that are proven not to race: where all accesses
// between two barriers read, all are atomic, or each invocation keeps to its own element.
#include "core/passes/checks/shadow/racing_accesses.h"

#include <map>

#include "core/analysis/barrier_intervals.h"
#include "core/analysis/own_elements.h"
#include "core/ir/operands.h"

namespace spvguard::checks {
namespace {

// An access's bits in its interval are its AccessKind, and one more: kAnyElement, or a higher one for its OwnElements
// key.
constexpr uint32_t kAllKinds = 15, kAnyElement = 16, kMostKeys = 26;

bool can_conflict(uint32_t kind, uint32_t company) {
  if (std::has_single_bit(company & ~kAllKinds) && (company & kAnyElement) == 0) return false;
  const bool mixes = (company & kPlainRead) != 0 && (company & kAtomicWrite) != 0;
  return (company & kPlainWrite) != 0 || (mixes && kind != kAtomicRead);
}

class AccessFinder {
 public:
  AccessFinder(SanitizerContext& context, PointerPaths& paths)
      : context_(context), module_(context.module), paths_(paths) {}

  std::vector<RacingMemory> run() {
    for (const Function& function : module_.functions()) {
      if (context_.shadow.is_available_in(function.id())) list_accesses(function);
    }
    const Words company = kinds_in_same_interval(module_, CallGraph(module_), intervals_);
    std::map<Id, RacingMemory> by_memory;
    for (size_t i = 0; i < accesses_.size(); ++i) {
      RacingAccess& access = accesses_[i];
      if (!can_conflict(access.kind, company[i])) continue;
      access.company = company[i] & kAllKinds;
      const bool is_workgroup = access.path->storage_class == spv::StorageClassWorkgroup;
      const auto scalars =
          is_workgroup ? context_.sizes.scalars(module_.type(access.path->root->type()).pointee()) : std::nullopt;
      if (!find_offset(access) || (is_workgroup && !scalars)) {
        context_.pass.remarks.add(Remark::UnfollowedRace);
        continue;
      }
      if (is_workgroup && context_.shadow.has_aliases()) context_.pass.remarks.add(Remark::UnfollowedRace);
      RacingMemory& memory = by_memory[intervals_[i].memory];
      memory.scalars = scalars;
      memory.accesses.push_back(std::move(access));
    }
    std::vector<RacingMemory> found;
    found.reserve(by_memory.size());
    for (auto& [id, memory] : by_memory) found.push_back(std::move(memory));
    return found;
  }

 private:
  void list_accesses(const Function& function) {
    std::optional<OwnElements> own;
    const std::vector<EntryPoint> entry_points = module_.entry_points();
    module_.budget().spend(entry_points.size());
    const auto entry = std::ranges::find(entry_points, function.id(), &EntryPoint::function);
    const auto shape =
        entry != entry_points.end() ? workgroup_shape(module_, context_.constants, *entry) : std::nullopt;
    if (shape) own.emplace(module_, context_.uniformity(), function, *shape);

    Id block = 0;
    for (Instruction& instruction : function.body()) {
      if (instruction.is(spv::OpLabel)) block = instruction.id();
      if (accesses_cooperatively(instruction) || instruction.is(spv::OpCopyMemorySized, spv::OpCopyMemory))
        context_.pass.remarks.add(Remark::UnfollowedRace);
      if (!is_shared_access(module_, paths_, instruction)) continue;
      const Path& path = paths_.of(instruction.operand(0));
      const bool is_address = path.storage_class == spv::StorageClassPhysicalStorageBuffer;
      if (path.is_untyped() || (!is_address && !path.root->is(spv::OpVariable))) {
        context_.pass.remarks.add(Remark::UnfollowedRace);
        continue;
      }
      // Addresses of one type count as one memory, since any two may be equal.
      const Id memory = is_address ? path.root->type() : path.root->id();
      const AccessKind kind = access_kind(module_, instruction);
      accesses_.push_back({&instruction, function.id(), &path, kind, block});
      intervals_.push_back(
          {&instruction, memory, kind | bit_of(memory, own && !is_address ? own->key_of(path) : Words{})});
    }
  }

  uint32_t bit_of(Id memory, Words key) {
    std::vector<Words>& known = keys_[memory];
    const auto position = static_cast<size_t>(std::ranges::find(known, key) - known.begin());
    if (key.empty() || position == kMostKeys) return kAnyElement;
    if (position == known.size()) known.push_back(std::move(key));
    return kAnyElement << (position + 1);
  }

  bool find_offset(RacingAccess& access) {
    const Path& path = *access.path;
    const Type root = module_.type(path.root->type());
    if (!root.is(spv::OpTypePointer)) return false;
    const bool is_address = path.storage_class == spv::StorageClassPhysicalStorageBuffer;
    const bool has_descriptors =
        !is_address && path.storage_class != spv::StorageClassWorkgroup && root.pointee().is_array();
    const std::optional<ScalarOffset> offset = scalar_offset(module_, context_.sizes, path, has_descriptors ? 1 : 0);
    const std::optional<uint32_t> scalars = context_.sizes.scalars(accessed_type(module_, *access.instruction));
    if (!offset || scalars.value_or(0) == 0) return false;
    access.offset = *offset;
    access.scalars = scalars.value_or(0);
    for (const Step* step = path.last; has_descriptors && step; step = step->previous) access.descriptor = step->index;
    if (!is_address) return true;
    access.address = path.root->id();
    if (chain_operands(*path.root).first_index == 0) return true;
    // Pointer arithmetic, whose own steps are not part of the path.
    const std::optional<uint32_t> stride = context_.sizes.scalars(module_.type_of(path.root->operand(0)).pointee());
    if (!stride || path.root->operand_count() != 2) return true;
    access.address = path.root->operand(0);
    access.offset.terms.push_back({path.root->operand(1), *stride, std::nullopt});
    return true;
  }

  SanitizerContext& context_;
  Module& module_;
  PointerPaths& paths_;
  std::vector<RacingAccess> accesses_;
  std::vector<IntervalAccess> intervals_;  // In the same order.
  std::unordered_map<Id, std::vector<Words>> keys_;
};

}  // namespace

std::vector<RacingMemory> find_racing_accesses(SanitizerContext& context, PointerPaths& paths) {
  return AccessFinder(context, paths).run();
}

}  // namespace spvguard::checks
