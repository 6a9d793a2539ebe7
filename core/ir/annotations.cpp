// Keeps a linked list of annotations for each id.
#include "core/ir/annotations.h"

#include <utility>

#include "core/ir/module.h"

namespace spvguard {
namespace {

bool is_on_member(const Instruction& annotation) {
  return annotation.is(spv::OpMemberName, spv::OpMemberDecorate, spv::OpMemberDecorateString,
                       newer::OpMemberDecorateIdEXT);
}

uint64_t member_key(Id structure, Word member) { return uint64_t{structure} << 32 | member; }

Section section_for(Op op) { return grammar_of(op).kind == Kind::Name ? Section::Names : Section::Annotations; }

}  // namespace

uint32_t Annotations::first_of_member(Id structure, Word member) const {
  for (; first_unindexed_ < links_.size(); ++first_unindexed_) {
    const Link& link = links_[first_unindexed_];
    if (!is_on_member(*link.annotation)) continue;
    uint32_t& first = member_lists_[member_key(link.annotation->operand(0), link.annotation->operand(1))];
    link.next_of_member = std::exchange(first, first_unindexed_);
  }
  const auto found = member_lists_.find(member_key(structure, member));
  return found == member_lists_.end() ? 0 : found->second;
}

Instruction* Annotations::find_if(Id target, Word member, const auto& matches) const {
  if (target >= lists_.size()) return nullptr;
  const bool whole = member == kWhole;
  for (uint32_t position = whole ? lists_[target].whole : first_of_member(target, member); position != 0;) {
    module_.budget().spend(1);
    const Link& link = links_[position];
    if (!link.annotation->removed() && matches(*link.annotation)) return link.annotation;
    position = whole ? link.next : link.next_of_member;
  }
  return nullptr;
}

// Visits the annotations of the target and of its members.
void Annotations::for_each(Id target, const auto& visit) const {
  if (target >= lists_.size()) return;
  for (const uint32_t first : {lists_[target].whole, lists_[target].members}) {
    for (uint32_t position = first; position != 0; position = links_[position].next) {
      module_.budget().spend(1);
      if (!links_[position].annotation->removed()) visit(*links_[position].annotation);
    }
  }
}

Instruction* Annotations::find(Id target, Word member, Word decoration) const {
  return find_if(target, member, [&](const Instruction& annotation) {
    return annotation.kind() == Kind::Annotation && annotation.operand(member == kWhole ? 1 : 2) == decoration;
  });
}

bool Annotations::is_decorated(Id target) const {
  bool found = false;
  for_each(target, [&](const Instruction& annotation) { found |= annotation.kind() == Kind::Annotation; });
  return found;
}

Words Annotations::ids_with(Word decoration) const {
  module_.budget().spend(links_.size());
  Words ids;
  for (const Link& link : std::span(links_).subspan(1)) {
    const Instruction& annotation = *link.annotation;
    if (annotation.is(spv::OpDecorate) && annotation.operand(1) == decoration && !annotation.removed()) {
      ids.push_back(annotation.operand(0));
    }
  }
  return ids;
}

std::optional<Word> Annotations::member_value(Id structure, Word member, Word decoration) const {
  const Instruction* found = find(structure, member, decoration);
  if (!found) return std::nullopt;
  return found->operand(is_on_member(*found) ? 3 : 2);
}

std::string_view Annotations::name(Id target) const {
  const Instruction* found =
      find_if(target, kWhole, [](const Instruction& annotation) { return annotation.is(spv::OpName); });
  return found ? found->string_operand(1) : "";
}

std::string_view Annotations::member_name(Id structure, Word member) const {
  const Instruction* found =
      find_if(structure, member, [](const Instruction& annotation) { return annotation.is(spv::OpMemberName); });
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
  for_each(from, [&](const Instruction& annotation) { append(annotation.op(), {to}, annotation.operands(1)); });
}

void Annotations::copy_for_value(Id from, Id to) {
  for (const Word decoration : {spv::DecorationRelaxedPrecision, spv::DecorationNonUniform}) {
    if (has(from, decoration)) add(to, decoration);
  }
}

void Annotations::remove_all(Id target) {
  for_each(target, [&](Instruction& annotation) { module_.remove(annotation); });
}

void Annotations::append(Op op, Operands head, Operands literals) {
  index(module_.insert(module_.end_of(section_for(op)), op, 0, head, literals));
}

void Annotations::append_once(Op op, Operands head, Operands literals) {
  const auto is_same = [&](const Instruction& annotation) {
    return annotation.is(op) && std::ranges::equal(annotation.operands(head.size()), literals);
  };
  if (!find_if(head[0], head.size() > 1 ? head[1] : kWhole, is_same)) append(op, head, literals);
}

void Annotations::index(Instruction& annotation) {
  const Id target = annotation.operand(0);
  if (target >= module_.id_bound()) return;
  if (target >= lists_.size()) lists_.resize(module_.id_bound());
  uint32_t& first = is_on_member(annotation) ? lists_[target].members : lists_[target].whole;
  links_.push_back({&annotation, first});
  first = static_cast<uint32_t>(links_.size() - 1);
}

}  // namespace spvguard
