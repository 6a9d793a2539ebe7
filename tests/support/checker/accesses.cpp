// Follows each pointer and image from its variable to its uses, and gathers their decorations.
#include "tests/support/checker/accesses.h"

#include <algorithm>
#include <bit>

namespace spvguard::test::checker {
namespace {

constexpr Word kCapabilityDescriptorHeap = 5128;

bool is_handle(const Instruction& type) {
  return type.is(spv::OpTypeImage, spv::OpTypeSampler, spv::OpTypeSampledImage);
}

bool is_untyped_chain(const Instruction& made) {
  return made.is(kOpUntypedAccessChain, kOpUntypedInBoundsAccessChain, kOpUntypedPtrAccessChain,
                 kOpUntypedInBoundsPtrAccessChain);
}

bool has_element(const Instruction& chain) {
  return chain.is(spv::OpPtrAccessChain, spv::OpInBoundsPtrAccessChain, kOpUntypedPtrAccessChain,
                  kOpUntypedInBoundsPtrAccessChain);
}

bool is_chain(const Instruction& made) {
  return made.is(spv::OpAccessChain, spv::OpInBoundsAccessChain) || has_element(made) || is_untyped_chain(made);
}

Reach reach_of(const ParsedModule& module, Id scope) {
  switch (module.constant(scope).value_or(spv::ScopeDevice)) {
    case spv::ScopeInvocation: return Reach::Invocation;
    case spv::ScopeShaderCallKHR:
    case spv::ScopeSubgroup: return Reach::Subgroup;
    case spv::ScopeWorkgroup: return Reach::Workgroup;
    case spv::ScopeQueueFamily: return Reach::QueueFamily;
    default: return Reach::Device;
  }
}

Action action_of(const ParsedModule& module, const Instruction& user, size_t place) {
  if (user.is(spv::OpLoad)) return is_handle(module[user.type]) ? Action::Other : Action::Read;
  if (user.is(spv::OpAtomicLoad, spv::OpImageRead, spv::OpImageSparseRead)) return Action::Read;
  if (user.is(spv::OpStore, spv::OpAtomicStore, spv::OpImageWrite)) return place == 0 ? Action::Write : Action::Other;
  if (user.is(spv::OpCopyMemory, spv::OpCopyMemorySized)) return place == 0 ? Action::Write : Action::Read;
  if (user.is_atomic()) return Action::Update;
  if (user.is(spv::OpArrayLength, kOpUntypedArrayLength, spv::OpImageQuerySize, spv::OpImageQuerySizeLod,
              spv::OpImageQueryLevels, spv::OpImageQuerySamples)) {
    return Action::Query;
  }
  return Action::Other;
}

class Lister {
 public:
  explicit Lister(const ParsedModule& module) : module_(module) {}

  std::vector<Access> run() {
    for (const Instruction& user : module_.instructions()) {
      if (!user.function || user.is_debug || is_chain(user) || user.is(spv::OpCopyObject, kOpRawAccessChain)) continue;
      for (const size_t place : user.ids) {
        const Id operand = user.operand(place);
        if (!module_.storage_class(operand) && !is_handle(module_.type_of(operand))) continue;
        follow({&user, operand, action_of(module_, user, place)}, operand, {});
      }
    }
    return std::move(accesses_);
  }

 private:
  // The pointers and handles that this one is made of.
  Words sources_of(const Instruction& made) const {
    if (made.is(spv::OpSampledImage)) return {made.operand(0), made.operand(1)};
    if (is_untyped_chain(made) || made.is(kOpUntypedImageTexelPointer)) return {made.operand(1)};
    const bool loads_handle = made.is(spv::OpLoad) && is_handle(module_[made.type]);
    if (loads_handle || is_chain(made) ||
        made.is(spv::OpCopyObject, spv::OpImage, spv::OpImageTexelPointer, kOpRawAccessChain)) {
      return {made.operand(0)};
    }
    return {};
  }

  // `links` are the values between the operand and `value`, the operand first.
  void follow(Access access, Id value, Words links) {
    for (;;) {
      links.push_back(value);
      const Words sources = sources_of(module_[value]);
      if (sources.empty()) break;
      if (sources.size() == 2) follow(access, sources[1], links);
      value = sources[0];
    }
    access.root = value;
    const std::optional<Word> storage = module_.storage_class(value);
    const bool is_resource = !storage || storage == spv::StorageClassUniformConstant ||
                             storage == spv::StorageClassUniform || storage == spv::StorageClassStorageBuffer;
    access.may_diverge = is_resource && !module_[value].is(spv::OpVariable, kOpUntypedVariable);

    std::ranges::reverse(links);
    for (const Id link : links) {
      note_qualifiers(access, link, ParsedModule::kWhole);
      if (module_.has(link, spv::DecorationNonUniform)) access.promises.non_uniform = Marking::OnTheWay;
      if (is_chain(module_[link])) walk_chain(access, module_[link], is_resource);
    }
    if (module_.has(access.operand, spv::DecorationNonUniform)) access.promises.non_uniform = Marking::OnOperand;
    // With descriptor heaps, every access is taken to be non-uniform.
    access.may_diverge &= !module_.declares(kCapabilityDescriptorHeap);
    if (!access.may_diverge) access.promises.non_uniform = Marking::None;

    note_operands(access);
    if (storage == spv::StorageClassWorkgroup) {
      access.promises.coherence = std::min(access.promises.coherence, Reach::Workgroup);
    }
    accesses_.push_back(std::move(access));
  }

  void walk_chain(Access& access, const Instruction& chain, bool is_resource) const {
    const bool is_untyped = is_untyped_chain(chain);
    Id type = is_untyped ? chain.operand(0) : module_.pointee(module_[chain.operand(0)].type);
    for (size_t place = 1 + is_untyped + has_element(chain); place < chain.operands.size(); ++place) {
      const Instruction& container = module_[type];
      Index index{chain.operand(place), container.is(spv::OpTypeStruct)};
      const Word member = index.is_member ? module_.constant(index.id).value_or(0) : 0;
      const Instruction& element = module_.innermost(type);
      index.chooses_descriptor = is_resource && element.id != type &&
                                 (is_handle(element) || module_.has(element.id, spv::DecorationBlock) ||
                                  module_.has(element.id, spv::DecorationBufferBlock));
      if (index.is_member) note_qualifiers(access, type, member);
      if (index.chooses_descriptor && !is_same_in_subgroup(index.id)) {
        access.may_diverge = true;
        if (module_.has(index.id, spv::DecorationNonUniform)) access.promises.non_uniform = Marking::OnTheWay;
      }
      access.indices.push_back(index);
      type = container.operand(member);
    }
  }

  bool is_same_in_subgroup(Id value) const {
    const Instruction& made = module_[value];
    return !made.function || made.is(spv::OpGroupNonUniformBroadcastFirst);
  }

  void note_qualifiers(Access& access, Id target, Word member) const {
    Promises& promises = access.promises;
    promises.is_volatile |= module_.has(target, spv::DecorationVolatile, member);
    if (module_.has(target, spv::DecorationCoherent, member)) promises.coherence = Reach::QueueFamily;
  }

  void note_operands(Access& access) const {
    const Instruction& user = *access.instruction;
    Promises& promises = access.promises;
    if (user.is_atomic()) {
      const Word semantics = module_.constant(user.operand(2)).value_or(0);
      promises.is_volatile |= (semantics & spv::MemorySemanticsVolatileMask) != 0;
      promises.ordering = semantics & ~Word{spv::MemorySemanticsVolatileMask};
      promises.non_private = true;
      promises.coherence = std::max(promises.coherence, reach_of(module_, user.operand(1)));
    }
    if (user.masks.empty()) return;

    // Of a copy's two sets of memory operands, the first is the target's.
    const bool writes = access.action == Action::Write;
    const size_t place = writes ? user.masks.front() : user.masks.back();
    const Word mask = user.operand(place);
    const auto note = [&](Word is_volatile, Word non_private, Word available, Word visible, Word with_operands) {
      promises.is_volatile |= (mask & is_volatile) != 0;
      promises.non_private |= (mask & non_private) != 0;
      const bool is_copy = user.is(spv::OpCopyMemory, spv::OpCopyMemorySized);
      const Word bit = mask & (!is_copy ? available | visible : writes ? available : visible);
      if (!bit) return;
      const Id scope = user.operand(place + 1 + std::popcount(mask & with_operands & (bit - 1)));
      promises.coherence = std::max(promises.coherence, reach_of(module_, scope));
    };
    if (is_handle(module_.type_of(access.operand))) {
      // Grad has two operands, but no instruction takes both it and a scope.
      note(spv::ImageOperandsVolatileTexelMask, spv::ImageOperandsNonPrivateTexelMask,
           spv::ImageOperandsMakeTexelAvailableMask, spv::ImageOperandsMakeTexelVisibleMask, ~Word{0});
    } else {
      note(spv::MemoryAccessVolatileMask, spv::MemoryAccessNonPrivatePointerMask,
           spv::MemoryAccessMakePointerAvailableMask, spv::MemoryAccessMakePointerVisibleMask,
           Word{spv::MemoryAccessAlignedMask} | spv::MemoryAccessMakePointerAvailableMask);
    }
  }

  const ParsedModule& module_;
  std::vector<Access> accesses_;
};

}  // namespace

std::vector<Access> list_accesses(const ParsedModule& module) { return Lister(module).run(); }

}  // namespace spvguard::test::checker
