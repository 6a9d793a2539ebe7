// A SPIR-V module as one mutable list of instructions.
//
// There are no use lists. To change what an id means, `replace` its instruction: the id stays, so no user has to be
// found, and instructions that we do not know never need their operands rewritten.
#pragma once

#include <spvguard/stage.h>

#include <array>
#include <deque>
#include <functional>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <vector>

#include "core/ir/annotations.h"
#include "core/ir/instruction.h"
#include "core/ir/limits.h"
#include "core/ir/type.h"

namespace spvguard {

enum class Section : uint8_t {
  Capabilities,
  Extensions,
  Imports,
  MemoryModel,
  EntryPoints,
  ExecutionModes,
  Sources,
  Names,
  Processed,
  Annotations,
  Globals,  // Types, constants and global variables.
  Functions,
};

struct Function {
  Instruction* declaration;  // OpFunction
  Instruction* end;          // OpFunctionEnd

  Id id() const { return declaration->id(); }
  // The parameters and blocks.
  InstructionRange body() const { return {declaration->next(), *end}; }
  std::vector<Instruction*> parameters() const;
  // The first OpLabel. Only an imported function has none.
  Instruction* entry_block() const;
};

struct EntryPoint {
  Instruction* declaration;  // OpEntryPoint

  Word execution_model() const { return declaration->operand(0); }
  Stage stage() const { return stage_of_execution_model(execution_model()); }
  Id function() const { return declaration->operand(1); }
  std::string_view name() const { return declaration->string_operand(2); }
  size_t first_interface_operand() const { return 3 + name().size() / sizeof(Word); }
  WordSpan interface() const { return declaration->operands(first_interface_operand()); }
};

// The extended instruction sets that the core tells apart.
enum class InstructionSet : uint8_t { Glsl, DebugInfo, OtherNonSemantic, Amd, Unknown };

using Instructions = std::vector<std::reference_wrapper<Instruction>>;

// Reserves room for what a typical shader needs, which saves each list its first few reallocations.
void reserve_typical_size(auto&... lists) { (lists.reserve(120), ...); }

class Module {
 public:
  // Throws BadModule, with a reason fit for the user. The input must outlive the module.
  explicit Module(WordSpan input);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  bool changed() const;
  Words write();

  // The analyses spend from it too, so a const module gives it out.
  Budget& budget() const { return budget_; }

  // --- Queries

  Word version() const { return std::max(input_[1], required_version_); }
  // The tool that made the module, by its number in Khronos's registry.
  Word generator() const { return input_[2] >> 16; }
  // The opcode that the input has at the instruction's offset. It shows what a rewritten instruction was at first.
  Op original_op(const Instruction& instruction) const {
    return instruction.offset() < input_.size() ? input_[instruction.offset()] & spv::OpCodeMask : Op{spv::OpNop};
  }
  Id id_bound() const { return static_cast<Id>(definitions_.size()); }

  InstructionRange section(Section which) const;
  std::deque<Function>& functions() { return functions_; }
  const std::deque<Function>& functions() const { return functions_; }
  Function& function(Id id);
  std::vector<EntryPoint> entry_points() const;
  // The OpExecutionMode or OpExecutionModeId, if the entry point has the mode.
  Instruction* execution_mode(const EntryPoint& entry_point, Word mode) const;

  // False if the opcode has never been in the module: a cheap way for a pass to leave early.
  bool may_have(Op op) const { return opcodes_[table_index(op)] != 0; }
  // The instructions in functions that have one of these opcodes. It is a list, so a pass may change them freely.
  Instructions find(Operands ops) const;
  // The same for GLSL.std.450 instructions.
  Instructions find_glsl(Operands numbers) const;

  Instruction* try_definition(Id id) const { return id < definitions_.size() ? definitions_[id] : nullptr; }
  Instruction& definition(Id id) const {
    Instruction* found = try_definition(id);
    if (!found) undefined(id);
    return *found;
  }
  Type type(Id type_id) const { return {*this, definition(type_id)}; }
  Type type_of(Id value) const { return type(definition(value).type()); }
  // An integer constant, extended by its type's signedness. Never a specialization constant's default.
  std::optional<uint64_t> constant_value(Id id) const;

  // Whether it is declared, by name or by another capability that implies it.
  bool has_capability(Word capability) const;
  bool has_extension(std::string_view name) const;
  bool uses_vulkan_memory_model() const { return memory_model().operand(1) == spv::MemoryModelVulkan; }
  Instruction& memory_model() const { return *memory_model_; }

  InstructionSet instruction_set(const Instruction& extended) const;
  // The instruction's number in that set, if it is an extended instruction of the set.
  std::optional<Word> extended_number(const Instruction& instruction, InstructionSet set) const;
  // Lines, and instructions that a driver may drop.
  bool is_debug(const Instruction& instruction) const;

  Annotations& annotations() { return annotations_; }
  const Annotations& annotations() const { return annotations_; }

  // --- Changing it. For code and declarations, see Builder.

  Id new_id();
  // What to insert before, to add to a section.
  Instruction& end_of(Section which) const { return *section_ends_[static_cast<size_t>(which)]; }
  // It gets a new result id if the opcode has one. `more` follows `operands`.
  Instruction& insert(Instruction& before, Op op, Id type, Operands operands, Operands more = {});
  // The same with a result id from `new_id`, for a forward reference.
  Instruction& insert_as(Id id, Instruction& before, Op op, Id type, Operands operands, Operands more = {});
  // A copy with a new result id and the same decorations.
  Instruction& insert_copy(Instruction& before, const Instruction& original);
  // Makes it another instruction in the same place, with the same result id and type.
  void replace(Instruction& instruction, Op op, Operands operands, Operands more = {});
  void append_operands(Instruction& instruction, Operands more);
  void set_type(Instruction& instruction, Id type);
  void move(Instruction& instruction, Instruction& before);
  // Its decorations and name go with it.
  void remove(Instruction& instruction);

  // An empty function, with no parameters or blocks, after the last one. `id` may come from `new_id`.
  Function& add_function(Id result_type, Word control, Id function_type, Id id = 0);
  // References to the functions that stay become invalid.
  void remove_functions(const std::function<bool(const Function&)>& unwanted);

  // Raises the module's version to 1.3 if it is lower. Later versions change what existing code means.
  void require_version_1_3() { required_version_ = spirv_version(1, 3); }
  void require_capability(Word capability);
  // Adds the extension, unless the module's version is at least `core_since`, where it became core.
  void require_extension(std::string_view name, Word core_since = ~Word{0});
  Id import_glsl();
  // Adds a global variable to the entry point's interface. Before SPIR-V 1.4, only inputs and outputs go there.
  void add_to_interface(const EntryPoint& entry_point, Id variable);

  // The type or constant with these words, which is added if it is new. Not for arrays and structs, which may differ
  // by their decorations alone.
  Id intern(Op op, Id type, Operands operands);

  // Mends the phis, loop headers, sampled images and debug lines of the blocks that the builder has split, in one walk.
  // It runs after each pass. Call it earlier only if you need to analyse blocks that you have split.
  void repair_blocks();
  // The OpSelectionMerge of each `if` that the builder has made since the last repair, in the order of their making.
  std::span<Instruction* const> new_selections() const { return new_selections_; }

 private:
  friend class Reader;
  friend class Builder;
  friend class Declarations;

  struct Import {
    Id id;
    InstructionSet set;
  };

  [[noreturn]] static void undefined(Id id);
  std::span<Instruction> allocate_nodes();
  void encode(Instruction& instruction, Op op, Id type, Id id, Operands operands, Operands more);
  static void link(Instruction& instruction, Instruction& before);
  static void unlink(Instruction& instruction);
  void record_capability(Word capability);
  void index_declarations();
  Instruction*& interned_slot(Op op, Id type, WordSpan operands);

  WordSpan input_;
  mutable Budget budget_{input_.size()};
  std::pmr::monotonic_buffer_resource arena_;
  Word* working_copy_ = nullptr;  // Of the input. The instructions that were read point into it.
  std::span<Instruction> spare_nodes_;
  size_t added_words_ = 0;
  Word required_version_ = 0;
  bool restructured_ = false;
  bool blocks_split_ = false;
  std::vector<Instruction*> new_selections_;

  // The list is circular, with an empty marker instruction at the end of each section.
  std::array<Instruction*, static_cast<size_t>(Section::Functions) + 1> section_ends_{};
  std::vector<Instruction*> definitions_;
  std::deque<Function> functions_;
  std::vector<uint32_t> function_numbers_;  // By id, built on demand: the index in `functions_`, plus one.
  std::vector<uint8_t> opcodes_ = std::vector<uint8_t>(kTabledOpcodes);
  Words capabilities_;
  std::vector<Import> imports_;
  Instruction* memory_model_ = nullptr;
  Annotations annotations_{*this};

  std::vector<Instruction*> interned_;  // An open-addressed hash table, built on demand.
  size_t interned_count_ = 0;
  Id bool_type_ = 0, uint_type_ = 0;  // Nearly every check asks for these.
};

inline void Module::link(Instruction& instruction, Instruction& before) {
  instruction.previous_ = before.previous_;
  instruction.next_ = &before;
  before.previous_->next_ = &instruction;
  before.previous_ = &instruction;
}

// Always inlined, because returning an optional from a call costs more than the work itself.
[[gnu::always_inline]] inline std::optional<uint64_t> Module::constant_value(Id id) const {
  const Instruction* constant = try_definition(id);
  if (!constant || !constant->is(spv::OpConstant, spv::OpConstantNull)) return std::nullopt;
  const Instruction& integer = definition(constant->type());
  if (!integer.is(spv::OpTypeInt)) return std::nullopt;
  if (constant->is(spv::OpConstantNull)) return 0;
  const Word low = constant->operand(0);
  if (integer.operand(0) > 32) return uint64_t{constant->operand(1)} << 32 | low;
  // A narrow literal is already extended to its word.
  return integer.operand(1) ? static_cast<uint64_t>(int64_t{static_cast<int32_t>(low)}) : low;
}

[[gnu::always_inline]] inline std::optional<uint64_t> Type::length() const {
  if (is_struct()) return declaration_->operand_count();
  if (is(spv::OpTypeVector, spv::OpTypeMatrix)) return declaration_->operand(1);
  if (is(spv::OpTypeArray, newer::OpTypeVectorIdEXT)) return module_->constant_value(declaration_->operand(1));
  return std::nullopt;
}

}  // namespace spvguard
