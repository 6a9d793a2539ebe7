#include "core/ir/annotations.h"

#include "core/ir/module.h"

namespace spvguard {
namespace {

bool is_on_member(const Instruction& decoration) {
  return decoration.is(spv::OpMemberDecorate, spv::OpMemberDecorateString, newer::OpMemberDecorateIdEXT);
}

Section section_for(Op op) { return grammar_of(op).kind == Kind::Name ? Section::Names : Section::Annotations; }

}  // namespace

Instruction* Annotations::find_if(Id target, const auto& matches) const {
  if (target >= first_link_.size()) return nullptr;
  for (uint32_t link = first_link_[target]; link != 0; link = links_[link].next) {
    Instruction* annotation = links_[link].annotation;
    if (!annotation->removed() && matches(*annotation)) return annotation;
  }
  return nullptr;
}

Instruction* Annotations::find(Id target, Word member, Word decoration) const {
  return find_if(target, [&](const Instruction& annotation) {
    if (annotation.kind() != Kind::Annotation) return false;
    return is_on_member(annotation) ? annotation.operand(1) == member && annotation.operand(2) == decoration
                                    : member == kWhole && annotation.operand(1) == decoration;
  });
}

bool Annotations::is_decorated(Id target) const {
  return find_if(target, [](const Instruction& annotation) { return annotation.kind() == Kind::Annotation; });
}

std::optional<Word> Annotations::member_value(Id structure, Word member, Word decoration) const {
  const Instruction* found = find(structure, member, decoration);
  if (!found) return std::nullopt;
  return found->operand(is_on_member(*found) ? 3 : 2);
}

std::string_view Annotations::name(Id target) const {
  const Instruction* found = find_if(target, [](const Instruction& annotation) { return annotation.is(spv::OpName); });
  return found ? found->string_operand(1) : "";
}

std::string_view Annotations::member_name(Id structure, Word member) const {
  const Instruction* found = find_if(structure, [&](const Instruction& annotation) {
    return annotation.is(spv::OpMemberName) && annotation.operand(1) == member;
  });
  return found ? found->string_operand(2) : "";
}

void Annotations::add(Id target, Word decoration, Operands literals) {
  if (!has(target, decoration)) append(spv::OpDecorate, {target, decoration}, literals);
}

void Annotations::add_to_member(Id structure, Word member, Word decoration, Operands literals) {
  if (!member_has(structure, member, decoration)) {
    append(spv::OpMemberDecorate, {structure, member, decoration}, literals);
  }
}

void Annotations::remove_from_member(Id structure, Word member, Word decoration) {
  while (Instruction* found = find(structure, member, decoration)) module_.remove(*found);
}

void Annotations::set_name(Id target, std::string_view name) { append(spv::OpName, {target}, string_words(name)); }

void Annotations::copy(Id from, Id to) {
  find_if(from, [&](const Instruction& annotation) {
    append(annotation.op(), {to}, annotation.operands(1));
    return false;
  });
}

void Annotations::remove_all(Id target) {
  find_if(target, [&](Instruction& annotation) {
    module_.remove(annotation);
    return false;
  });
}

void Annotations::append(Op op, Operands head, Operands literals) {
  index(module_.insert(module_.end_of(section_for(op)), op, 0, head, literals));
}

void Annotations::index(Instruction& annotation) {
  const Id target = annotation.operand(0);
  if (target >= module_.bound()) return;
  if (target >= first_link_.size()) first_link_.resize(module_.bound());
  links_.push_back({&annotation, first_link_[target]});
  first_link_[target] = static_cast<uint32_t>(links_.size() - 1);
}

}  // namespace spvguard
