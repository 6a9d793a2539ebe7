// Gives each scalar of a value a tag, which says where something went wrong with it, and moves the tags wherever the
// values move: through composites, phis, selects, variables and calls.
//
//     y = c ? a : b;    becomes    y = c ? a : b;  tag_of_y = c ? tag_of_a : tag_of_b;
//
// A check derives from this class, and says where tags start, what a computation does to them, and where they matter. A
// value that no tag can reach gets no code.
#pragma once

#include "core/analysis/reachability.h"
#include "core/passes/checks/shadow/scalar_offsets.h"
#include "core/passes/checks/shadow/tracked_variables.h"

namespace spvguard::checks {

// One id for each scalar of a value. Zero is no tag, and an empty list has none at all.
using Tags = Words;

class TagFlow {
 public:
  TagFlow(const TagFlow&) = delete;
  TagFlow& operator=(const TagFlow&) = delete;
  virtual ~TagFlow() = default;

  void run();

 protected:
  // A tag is a word or a vector of them. Zero means that all is well.
  TagFlow(SanitizerContext& context, TrackedVariables& variables, Word tag_words);

  // --- What a check provides

  // Adds the values and variables where tags start to `tagged_`.
  virtual void find_sources() = 0;
  // For an instruction that does more than move values: whether its operands' tags can reach its result.
  virtual bool passes_tags(const Instruction& instruction) = 0;
  // These two build the tags of a result that is in `tagged_`, just after its instruction.
  virtual Tags compute(Builder& b, const Instruction& instruction) = 0;
  virtual Tags load(Builder& b, const Instruction& access) = 0;
  // Called for every instruction, in order, to handle stores and to check uses.
  virtual void visit(Instruction& instruction) = 0;

  virtual Tags after_select(Builder& /*b*/, const Instruction& /*select*/, Tags chosen) { return chosen; }
  // The constant tag of an OpUndef. Zero if it has none.
  virtual Id undefined_tag() { return 0; }
  // How many tags a local variable keeps, and the constant that they start as.
  virtual uint32_t cells_of(Id variable) { return variables_.scalars(variable); }
  virtual Id first_tag_of(Id /*variable*/) { return 0; }

  // --- What it can use

  // Zero if the type has too many, or is opaque.
  uint32_t scalars_of(Type type);
  Tags tags_of(Id value);
  Id or_none(Id tag) { return tag ? tag : Declarations(module_).null(tag_type_); }
  // Whether the pointer leads into a variable that may hold tags.
  bool holds_tags(Id pointer) { return tagged_.contains(variables_.variable_of(pointer)); }

  // The array of tags of a variable that is not in workgroup memory, and a pointer to one of them. `cell` is clamped.
  Id shadow_of(Id variable);
  Id cell_pointer(Builder& b, Id variable, Id cell);
  void reset_shadow(Builder& b, Id variable, Id tag);
  // The number of each scalar that the access touches, in its variable.
  Words cells_touched(Builder& b, const Instruction& access);
  // Gives each tag the value that it has in the invocation that a subgroup operation reads from. Nothing if the
  // operation does more than move values.
  std::optional<Tags> move_across_subgroup(Builder& b, const Instruction& operation);

  // Ranges of an output's scalars that the next stage is meant to get, each with its last store if it has one.
  struct OutputPart {
    uint32_t first, count;
    const Instruction* store;
    Site names;
    std::optional<Word> member;
  };
  std::vector<OutputPart> parts_of_output(Id variable);
  bool has_only_fragment_shaders() const;

  Word add_place(const Instruction& at, const Place& place, const Site& names = {}) {
    return context_.pending.add_place(function_->id(), at, place, names);
  }

  SanitizerContext& context_;
  Module& module_;
  TrackedVariables& variables_;
  const Type tag_type_;
  Reachability tagged_;  // Values, variables, and functions for their results.
  const Function* function_ = nullptr;

 private:
  bool moves_values(const Instruction& instruction);
  void connect(const TrackedVariables::Body& body);
  void connect_call(const Instruction& call);
  void find_undefined_constants();
  Id array_of(uint32_t cells, Id tag);
  Id mailbox(Id owner, uint32_t cells);
  void send(Builder& b, Id owner, const Tags& tags, uint32_t count);
  Tags receive(Builder& b, Id owner, uint32_t count);
  void instrument(Instruction& instruction);
  void instrument_call(Instruction& call);
  Tags begin_phi(Instruction& phi);
  void finish_phis();
  Tags moved(Builder& b, const Instruction& instruction);
  Tags selected(Builder& b, const Instruction& select);
  Tags at_dynamic_index(Builder& b, const Instruction& instruction);
  Tags padded_tags_of(Id value);
  std::optional<uint32_t> first_scalar(Type type, WordSpan indices);

  std::unordered_map<Id, Tags> tags_;
  std::unordered_map<Id, Id> shadows_;  // By variable, by parameter, and by function for its result.
  std::map<std::pair<uint32_t, Id>, Id> arrays_;
  std::unordered_map<uint32_t, Id> array_types_;
  std::vector<const Instruction*> phis_;
};

}  // namespace spvguard::checks
