// Gives a push-constant variable a longer copy of its type. The type itself stays, since values may have it too.
#include "core/passes/push_constants.h"

#include <algorithm>

#include "core/analysis/access_extents.h"
#include "core/ir/operands.h"

namespace spvguard {

// An array that a specialization constant sizes is taken to fit, since the pipeline's layout has left room.
bool PushConstantExtender::ends_before_offset(Type block) const {
  constexpr uint64_t kLargestAlignment = 16;
  AccessExtents extents(module_);
  for (Word member = 0; member < block.length().value_or(0); ++member) {
    const Step step{nullptr, block, Declarations(module_).u32(member)};
    const Type type = block.member(member);
    const std::optional<Extent> extent = extents.of(Path{nullptr, &step}, type);
    uint64_t end = module_.annotations().member_value(block, member, spv::DecorationOffset).value_or(offset_) +
                   (extent ? extent->bytes : 1);
    // Nothing may be placed in the padding at the end of a struct, an array or a matrix.
    if (!type.scalar().is_scalar() && !type.is_pointer())
      end = (end + kLargestAlignment - 1) / kLargestAlignment * kLargestAlignment;
    if (end > offset_) return false;
  }
  return true;
}

// Returns a pointer type for a block with the original's members, if there is one, and then the two words.
Id PushConstantExtender::declare_block(Instruction& before, std::optional<Type> original) {
  // The variable may come before the module's own declaration of this type.
  const Id word = Declarations(module_).uint_type();
  module_.move(module_.definition(word), *module_.section(Section::Globals).begin());

  const WordSpan members = original ? original->declaration().operands() : WordSpan{};
  const Id block = module_.insert(before, spv::OpTypeStruct, 0, members, {word, word}).id();
  Annotations& annotations = module_.annotations();
  if (original) annotations.copy(*original, block);
  annotations.add(block, spv::DecorationBlock);
  const auto first = static_cast<Word>(members.size());
  annotations.add_to_member(block, first, spv::DecorationOffset, {offset_});
  annotations.add_to_member(block, first + 1, spv::DecorationOffset, {offset_ + Word{sizeof(Word)}});
  return module_.insert(before, spv::OpTypePointer, 0, {spv::StorageClassPushConstant, block}).id();
}

bool PushConstantExtender::extend(Instruction& variable) {
  if (!variable.is(spv::OpVariable)) return false;
  const Type block = module_.type(variable.type()).pointee();
  if (!block.is_struct() || !ends_before_offset(block)) return false;

  // A chain to a member keeps its meaning, and a load of the whole block can be split. No other use can stay.
  Instructions whole_loads;
  for (Instruction& user : module_.section(Section::Functions)) {
    module_.budget().spend(1);
    if (std::ranges::count(user.operands(), variable.id()) == 0 || module_.is_debug(user)) continue;
    bool uses_it = false;
    for_each_id_operand(module_, user, [&](size_t operand) { uses_it |= user.operand(operand) == variable.id(); });
    if (!uses_it || (user.is(spv::OpAccessChain, spv::OpInBoundsAccessChain) && user.operand_count() > 1)) continue;
    if (!user.is(spv::OpLoad)) return false;
    whole_loads.emplace_back(user);
  }

  module_.set_type(variable, declare_block(variable, block));
  for (Instruction& load : whole_loads) {
    Builder b{module_, before(load)};
    Words members;
    for (Word member = 0; member < block.length().value_or(0); ++member)
      members.push_back(b.load(b.access_chain(variable.id(), {b.u32(member)})));
    module_.replace(load, spv::OpCompositeConstruct, members);
  }
  return true;
}

Id PushConstantExtender::load_two_words(Builder& b, const EntryFunction& entry) {
  // From SPIR-V 1.4 an entry point may list a block that it does not use, and must not list a second.
  Words globals = graph_.globals_used_by(entry.function.id());
  for (const EntryPoint& entry_point : entry.entry_points)
    globals.insert(globals.end(), entry_point.interface().begin(), entry_point.interface().end());
  const auto own = std::ranges::find_if(
      globals, [&](Id global) { return module_.type_of(global).storage_class() == spv::StorageClassPushConstant; });

  if (own != globals.end()) {
    const auto [known, is_new] = extended_.try_emplace(*own);
    if (is_new) known->second = extend(module_.definition(*own));
    if (!known->second) return 0;
  } else if (!added_) {
    Instruction& end = module_.end_of(Section::Globals);
    added_ =
        module_.insert(end, spv::OpVariable, declare_block(end, std::nullopt), {spv::StorageClassPushConstant}).id();
  }
  const Id variable = own != globals.end() ? *own : added_;
  for (const EntryPoint& entry_point : entry.entry_points) module_.add_to_interface(entry_point, variable);
  const auto members = static_cast<Word>(b.type_of(variable).pointee().length().value_or(0));
  const auto word = [&](Word member) { return b.load(b.access_chain(variable, {b.u32(member)})); };
  return b.construct(b.vector_type(b.uint_type(), 2), {word(members - 2), word(members - 1)});
}

}  // namespace spvguard
