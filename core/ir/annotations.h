// Looks up, adds and removes a module's decorations and names.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/ir/instruction.h"

namespace spvguard {

class Module;

// They are indexed by the id that they are on. There are no decoration groups: the reader has flattened them.
class Annotations {
 public:
  explicit Annotations(Module& module) : module_(module) {}

  bool has(Id target, Word decoration) const { return find(target, kWhole, decoration) != nullptr; }
  bool member_has(Id structure, Word member, Word decoration) const {
    return find(structure, member, decoration) != nullptr;
  }
  bool is_decorated(Id target) const;
  // The ids that have the decoration, found by a walk over all decorations.
  Words ids_with(Word decoration) const;

  // The decoration's first literal.
  std::optional<Word> value(Id target, Word decoration) const { return member_value(target, kWhole, decoration); }
  std::optional<Word> member_value(Id structure, Word member, Word decoration) const;

  // Empty if there is none.
  std::string_view name(Id target) const;
  std::string_view member_name(Id structure, Word member) const;

  // Adding a decoration that is there already does nothing, and neither does removing one that is not there.
  void add(Id target, Word decoration, Operands literals = {});
  void add_to_member(Id structure, Word member, Word decoration, Operands literals = {});
  void remove(Id target, Word decoration) { remove_from_member(target, kWhole, decoration); }
  void remove_from_member(Id structure, Word member, Word decoration);

  void set_name(Id target, std::string_view name);

  // Gives `to` every decoration and name of `from`.
  void copy(Id from, Id to);
  // Copies only RelaxedPrecision and NonUniform, which describe a value however it was computed. Use it for a phi.
  void copy_for_value(Id from, Id to);
  void remove_all(Id target);

 private:
  friend class Reader;
  static constexpr Word kWhole = ~Word{0};

  // The heads of two linked lists in `links_`: the id's own annotations, and its members'. Zero ends a list.
  struct Lists {
    uint32_t whole = 0, members = 0;
  };

  struct Link {
    Instruction* annotation;
    uint32_t next;
    mutable uint32_t next_of_member = 0;
  };

  void index(Instruction& annotation);
  // `head` is the target, and the member if there is one.
  void append(Op op, Operands head, Operands literals);
  void append_once(Op op, Operands head, Operands literals);
  Instruction* find(Id target, Word member, Word decoration) const;
  Instruction* find_if(Id target, Word member, const auto& matches) const;
  void for_each(Id target, const auto& visit) const;
  uint32_t first_of_member(Id structure, Word member) const;

  Module& module_;
  std::vector<Lists> lists_;  // By id.
  std::vector<Link> links_{1};

  // The head of a list for each member, since a struct may have thousands. Most rewrites ask about none, so links are
  // added to these lists on demand.
  mutable std::unordered_map<uint64_t, uint32_t> member_lists_;
  mutable uint32_t first_unindexed_ = 1;
};

}  // namespace spvguard
