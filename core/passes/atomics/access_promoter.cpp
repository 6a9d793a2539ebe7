// Decides whether each member of an access can be atomic, and splits the access.
#include "core/passes/atomics/access_promoter.h"

#include "core/ir/memory_operands.h"

namespace spvguard {
namespace {

// An array is split in a loop if that would make more copies of its element's code than this.
constexpr uint64_t kMaxUnrolled = 16;

std::optional<Feature> feature_for(Type scalar, bool in_workgroup) {
  const auto pick = [&](Feature buffer, Feature shared) { return in_workgroup ? shared : buffer; };
  if (scalar.is_int() && scalar.width() == 64) return pick(Feature::BufferInt64Atomics, Feature::SharedInt64Atomics);
  if (!scalar.is_float() || scalar.is_storage_only()) return std::nullopt;
  if (scalar.width() == 16) return pick(Feature::BufferFloat16Atomics, Feature::SharedFloat16Atomics);
  if (scalar.width() == 32) return pick(Feature::BufferFloat32Atomics, Feature::SharedFloat32Atomics);
  return pick(Feature::BufferFloat64Atomics, Feature::SharedFloat64Atomics);
}

// An atomic makes its write available, or its read visible, at its own scope. So that must be as wide as the one that
// the plain access named.
Word scope_for(const Module& module, const MemoryOperands& memory, bool in_workgroup) {
  if (in_workgroup) return spv::ScopeWorkgroup;
  for (const Word bit : {spv::MemoryAccessMakePointerAvailableMask, spv::MemoryAccessMakePointerVisibleMask}) {
    if (module.constant_value(memory.scope(bit)) == uint64_t{spv::ScopeDevice}) return spv::ScopeDevice;
  }
  return buffer_scope(module);
}

}  // namespace

class AccessPromoter::Splitter {
 public:
  Splitter(AccessPromoter& owner, const Function& function, Instruction& access, const Path& path,
           const MemoryOperands& memory)
      : owner_(owner),
        function_(function),
        b(owner.context_.module, before(access)),
        in_workgroup_(path.storage_class == spv::StorageClassWorkgroup),
        non_uniform_(path.non_uniform),
        scope_(b.u32(scope_for(b.module(), memory, in_workgroup_))),
        semantics_(b.u32(memory.has(spv::MemoryAccessVolatileMask) && b.module().uses_vulkan_memory_model()
                             ? spv::MemorySemanticsVolatileMask
                             : spv::MemorySemanticsMaskNone)),
        // The Aligned operand is dropped, since a member may be less aligned than the whole.
        plain_operands_(memory.without(spv::MemoryAccessAlignedMask)) {}

  void rewrite(Instruction& access, Footprint footprint) {
    if (access.is(spv::OpLoad)) return b.replace_without_copy(access, load(access.operand(0), footprint, 1));
    store(access.operand(0), access.operand(1), footprint, 1);
    b.module().remove(access);
  }

 private:
  // `copies` is how many times the arrays around this part have been unrolled.
  Id load(Id pointer, Footprint footprint, uint64_t copies) {
    const Type type = b.type_of(pointer).pointee();
    if (!promotes(type, footprint)) return inherit_non_uniform(b.load(pointer, plain_operands_));
    if (type.is_scalar()) return inherit_non_uniform(b.emit(spv::OpAtomicLoad, type, {pointer, scope_, semantics_}));
    const Budget::DepthGuard depth_guard(b.module().budget());
    if (needs_loop(type, copies)) {
      const Id array = scratch_for(type);
      for_each_element(type, [&](Id index) {
        const Id element = load(part(pointer, index), owner_.footprints_.part(footprint, 0), copies);
        b.store(b.access_chain(array, {index}), as_type(b.type_of(array).pointee().element(), element));
      });
      return as_type(type, b.load(array));
    }
    Words parts(*type.length());
    for (Word index = 0; index < parts.size(); ++index) {
      parts[index] = load(part(pointer, b.u32(index)), owner_.footprints_.part_of(type, footprint, index),
                          copies_within(type, copies));
    }
    return b.construct(type, parts);
  }

  void store(Id pointer, Id value, Footprint footprint, uint64_t copies) {
    const Type type = b.type_of(pointer).pointee();
    if (!promotes(type, footprint)) return b.store(pointer, value, plain_operands_);
    if (type.is_scalar()) return b.emit_void(spv::OpAtomicStore, {pointer, scope_, semantics_, value});
    const Budget::DepthGuard depth_guard(b.module().budget());
    if (needs_loop(type, copies)) {
      const Id array = scratch_for(type);
      b.store(array, as_type(b.type_of(array).pointee(), value));
      return for_each_element(type, [&](Id index) {
        const Id element = as_type(type.element(), b.load(b.access_chain(array, {index})));
        store(part(pointer, index), element, owner_.footprints_.part(footprint, 0), copies);
      });
    }
    for (Word index = 0; index < type.length(); ++index) {
      const Id member = b.extract(value, index);
      store(part(pointer, b.u32(index)), member, owner_.footprints_.part_of(type, footprint, index),
            copies_within(type, copies));
    }
  }

  bool promotes(Type type, Footprint footprint) {
    return owner_.promotability(type, footprint, in_workgroup_).promotes;
  }

  static bool needs_loop(Type type, uint64_t copies) {
    return type.is_array() && type.length().value_or(kMaxUnrolled + 1) > kMaxUnrolled / copies;
  }
  static uint64_t copies_within(Type type, uint64_t copies) {
    return type.is_array() ? copies * *type.length() : copies;
  }

  // An array value cannot be indexed by a loop's counter, so it is copied through a function variable.
  Id scratch_for(Type array) { return b.local_variable(function_, b.variable_type(array)); }
  Id as_type(Type type, Id value) {
    return b.type_of(value).id() == type.id() ? value : b.emit(spv::OpCopyLogical, type, {value});
  }

  void for_each_element(Type array, const std::function<void(Id)>& body) {
    const Id length = b.convert(b.uint_type(), array.declaration().operand(1));
    const Id zero = b.u32(0);
    b.loop(zero, length, b.u32(1), body);
  }

  Id part(Id pointer, Id index) { return inherit_non_uniform(b.access_chain(pointer, {index})); }
  Id inherit_non_uniform(Id id) {
    if (non_uniform_) b.module().annotations().add(id, spv::DecorationNonUniform);
    return id;
  }

  AccessPromoter& owner_;
  const Function& function_;
  Builder b;
  bool in_workgroup_, non_uniform_;
  Id scope_, semantics_;
  Words plain_operands_;
};

AccessPromoter::Promotability AccessPromoter::scalar_promotability(Type type, bool in_workgroup) {
  if (type.is_int() && type.width() == 32) return {true};
  const std::optional<Feature> feature = feature_for(type, in_workgroup);
  if (!feature) return {false, Remark::NoAtomicForm};
  if (!context_.use_feature(*feature)) return {false, Remark::MissingAtomicFeature};
  if (type.is_int()) context_.module.require_capability(spv::CapabilityInt64Atomics);
  return {true};
}

AccessPromoter::Promotability AccessPromoter::promotability(Type type, Footprint footprint, bool in_workgroup) {
  if (footprint == Footprint::None) return {};
  if (footprint == Footprint::Overlapped) return {false, Remark::MixedSizeAtomic};
  if (footprint == Footprint::Atomic) return scalar_promotability(type, in_workgroup);
  const bool can_split = type.is(spv::OpTypeStruct, spv::OpTypeArray, spv::OpTypeVector, spv::OpTypeMatrix);
  if (!can_split || type.is_storage_only() || type.length() == uint64_t{0}) return {false, Remark::NoAtomicForm};

  const std::tuple key(type.id(), footprint, in_workgroup);
  if (const auto known = promotabilities_.find(key); known != promotabilities_.end()) return known->second;
  const Budget::DepthGuard depth_guard(context_.module.budget());
  Promotability whole;
  for (Word member = 0; member < (Footprints::has_members(type) ? *type.length() : 1); ++member) {
    context_.module.budget().spend(Budget::kLookUp);
    const Promotability part = promotability(type.child(member), footprints_.part(footprint, member), in_workgroup);
    whole.promotes |= part.promotes;
    if (whole.obstacle == Remark::None) whole.obstacle = part.obstacle;
  }
  return promotabilities_[key] = whole;
}

// Takes NonWritable off a buffer that a promoted load reads. With it, a driver may cache the value for good, even for
// an atomic load. Without it, a vertex or fragment stage needs a device feature for stores. That is sure to be on only
// if this stage has the atomics, so the decoration stays in a module with several entry points.
void AccessPromoter::allow_writes_by_others(const Path& path) {
  Module& module = context_.module;
  if (!path.root->is(spv::OpVariable) || !read_variables_.insert(path.root->id()).second) return;
  if (module.entry_points().size() != 1 || context_.options.keep_non_writable) return;
  bool& removed = context_.result.removed_non_writable;
  removed |= module.annotations().has(path.root->id(), spv::DecorationNonWritable);
  module.annotations().remove(path.root->id(), spv::DecorationNonWritable);
  const Type block = module.type_of(path.root->id()).pointee().innermost();
  for (Word member = 0; block.is_struct() && member < block.length(); ++member) {
    module.budget().spend(Budget::kLookUp);
    removed |= module.annotations().member_has(block, member, spv::DecorationNonWritable);
    module.annotations().remove_from_member(block, member, spv::DecorationNonWritable);
  }
}

void AccessPromoter::promote(const Function& function, Instruction& access, const Path& path, Footprint footprint) {
  Module& module = context_.module;
  if (path.storage_class == spv::StorageClassPhysicalStorageBuffer ||
      path.storage_class == spv::StorageClassTaskPayloadWorkgroupEXT) {
    return context_.remarks.add(Remark::UntrackedAtomic);
  }
  if (path.non_uniform && context_.options.atomics_ignore_non_uniform &&
      path.storage_class != spv::StorageClassWorkgroup) {
    return context_.remarks.add(Remark::NonUniformAtomic);
  }
  const Promotability outcome =
      promotability(module.type(path.pointee), footprint, path.storage_class == spv::StorageClassWorkgroup);
  context_.remarks.add(outcome.obstacle);
  if (!outcome.promotes) return;
  ++context_.result.summary.promoted;

  const MemoryOperands memory(access.operands(access.is(spv::OpLoad) ? 1 : 2));
  // The older memory model has no volatile atomics, only volatile variables.
  if (memory.has(spv::MemoryAccessVolatileMask) && !module.uses_vulkan_memory_model() &&
      path.root->is(spv::OpVariable, spv::OpFunctionParameter)) {
    module.annotations().add(path.root->id(), spv::DecorationVolatile);
  }
  if (access.is(spv::OpLoad)) allow_writes_by_others(path);
  Splitter(*this, function, access, path, memory).rewrite(access, footprint);
}

}  // namespace spvguard
