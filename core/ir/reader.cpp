// Reads words into a Module. It checks only what the core relies on, since drivers run modules that fail validation.
#include <algorithm>
#include <cstring>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/ir/limits.h"
#include "core/ir/module.h"

namespace spvguard {
namespace {

constexpr size_t kHeaderWords = 5;

void check_header(WordSpan input) {
  if (input.empty()) throw BadModule("it is empty");
  if (input[0] == __builtin_bswap32(spv::MagicNumber)) throw BadModule("its words are in the other byte order");
  if (input[0] != spv::MagicNumber) throw BadModule("it does not start with SPIR-V's magic number");
  if (input.size() < kHeaderWords) throw BadModule("it is truncated in its header");
  if (input.size() > kMaxModuleWords) throw BadModule("it is larger than the limit of 256 MiB");
  if (input[1] < spirv_version(1, 0) || input[1] >= spirv_version(1, 7)) {
    throw BadModule("it is SPIR-V " + std::to_string(input[1] >> 16) + "." + std::to_string(input[1] >> 8 & 0xff) +
                    ", and only 1.0 to 1.6 are known");
  }
  if (input[3] > kMaxIdBound) {
    throw BadModule("its id bound of " + std::to_string(input[3]) + " is over SPIR-V's limit of " +
                    std::to_string(kMaxIdBound));
  }
}

[[noreturn]] void refuse(size_t offset, const std::string& fault) {
  throw BadModule("the instruction at word " + std::to_string(offset) + " " + fault);
}

InstructionSet set_named(std::string_view name) {
  if (name == "GLSL.std.450") return InstructionSet::Glsl;
  if (name.starts_with("NonSemantic.Shader.DebugInfo.")) return InstructionSet::DebugInfo;
  if (name.starts_with("NonSemantic.")) return InstructionSet::OtherNonSemantic;
  return name.starts_with("SPV_AMD_") ? InstructionSet::Amd : InstructionSet::Unknown;
}

// The operands of a type that name the types it is made of. A pointer is not made of its pointee.
WordSpan parts_of(const Instruction& type) {
  if (type.is(spv::OpTypeStruct)) return type.operands();
  const bool has_element = type.is(spv::OpTypeVector, spv::OpTypeMatrix, spv::OpTypeArray, spv::OpTypeRuntimeArray,
                                   spv::OpTypeSampledImage, spv::OpTypeImage, spv::OpTypeCooperativeMatrixNV,
                                   newer::OpTypeCooperativeMatrixKHR, newer::OpTypeVectorIdEXT);
  return type.operands().first(has_element ? 1 : 0);
}

}  // namespace

class Reader {
 public:
  explicit Reader(Module& module) : module_(module), size_(module.input_.size()) {}

  void read() {
    module_.working_copy_ = static_cast<Word*>(module_.arena_.allocate(size_ * sizeof(Word), alignof(Word)));
    std::memcpy(module_.working_copy_, module_.input_.data(), size_ * sizeof(Word));
    module_.definitions_.reserve(size_t{module_.input_[3]} * 3 / 2 + 64);
    module_.definitions_.resize(std::max<Id>(module_.input_[3], 1));
    make_sections();
    reserve_typical_size(annotations_, types_, function_limits_);
    make_nodes();
    mark_sections();
    if (!module_.memory_model_) throw BadModule("it has no OpMemoryModel, so it may be truncated");
    find_functions();
    for (Instruction* unknown : unknown_) guess_result(*unknown);
    check_types();
    check_references();
    index_annotations();
    module_.restructured_ = false;
  }

 private:
  void make_sections() {
    Word* no_words = new (module_.arena_.allocate(sizeof(Word), alignof(Word))) Word{0};
    auto* marker = static_cast<Instruction*>(
        module_.arena_.allocate(module_.section_ends_.size() * sizeof(Instruction), alignof(Instruction)));
    for (Instruction*& end : module_.section_ends_) {
      end = new (marker++) Instruction(no_words, spv::OpNop, 0, 0);
      end->previous_ = end->next_ = end;
      if (end != module_.section_ends_[0]) Module::link(*end, *module_.section_ends_[0]);
    }
  }

  // Makes a node for every instruction. All of them start in the section for functions, until `mark_sections` runs.
  // This is the hottest loop in the core, so it keeps its state in local variables.
  void make_nodes() {
    Word* const input = module_.working_copy_;
    Instruction** const definitions = module_.definitions_.data();
    uint8_t* const opcodes = module_.opcodes_.data();
    const Id bound = module_.id_bound();
    const size_t end = size_;
    Instruction& marker = module_.end_of(Section::Functions);
    Instruction* last = marker.previous_;
    std::span<Instruction> spare;
    for (size_t offset = kHeaderWords; offset < end;) {
      const Op op = input[offset] & spv::OpCodeMask;
      const size_t size = input[offset] >> spv::WordCountShift;
      const Grammar& grammar = grammar_of(op);
      if (size < grammar.min_words || size > end - offset) refuse_size(offset, size);
      if (spare.empty()) spare = module_.allocate_nodes();
      Instruction& instruction =
          *new (spare.data()) Instruction(input + offset, op, grammar.first_operand, static_cast<uint32_t>(offset));
      spare = spare.subspan(1);
      instruction.previous_ = last;
      last = last->next_ = &instruction;

      if (grammar.first_operand > 1) {
        const Id id = input[offset + grammar.first_operand - 1];
        if (id == 0 || id >= bound || definitions[id]) refuse_id(instruction);
        definitions[id] = &instruction;
      }
      opcodes[table_index(op)] = 1;
      if (grammar.is_listed) add_to_list(instruction);
      offset += size;
    }
    last->next_ = &marker;
    marker.previous_ = last;
    module_.spare_nodes_ = spare;
  }

  [[noreturn]] void refuse_size(size_t offset, size_t size) const {
    if (size == 0) refuse(offset, "has a length of zero");
    refuse(offset, size > size_ - offset ? "runs past the end: the module is truncated" : "has too few operands");
  }

  [[noreturn]] void refuse_id(const Instruction& instruction) const {
    refuse(instruction.offset(),
           "defines %" + std::to_string(instruction.id()) +
               (module_.try_definition(instruction.id()) ? " a second time" : ", which is outside the id bound"));
  }

  void add_to_list(Instruction& instruction) {
    if (instruction.kind() == Kind::Type) {
      types_.push_back(&instruction);
    } else if (instruction.kind() == Kind::Unknown) {
      unknown_.push_back(&instruction);
    } else if (instruction.is(spv::OpFunctionCall)) {
      callees_.push_back(instruction.operand(0));
    } else {
      function_limits_.push_back(&instruction);
    }
  }

  // Moves each section's end marker to after that section's instructions. An instruction that is unknown, or that comes
  // too late for its section, counts as part of the section where it was found.
  void mark_sections() {
    Instruction* const end = &module_.end_of(Section::Functions);
    Instruction* instruction = module_.end_of(Section::Globals).next_;
    for (size_t section = 0; section < static_cast<size_t>(Section::Functions); ++section) {
      for (; instruction != end; instruction = instruction->next_) {
        if (instruction->is(spv::OpFunction, newer::OpGraphEntryPointARM, newer::OpGraphARM)) break;
        const Kind kind = instruction->kind();
        if (kind == Kind::Unknown || instruction->is(spv::OpNop)) continue;
        if (static_cast<size_t>(std::min(kind, Kind::Type)) > section) break;
        if (kind < Kind::Type) note_declaration(*instruction);
      }
      module_.move(*module_.section_ends_[section], *instruction);
    }
  }

  void note_declaration(Instruction& instruction) {
    switch (instruction.kind()) {
      case Kind::Capability: module_.record_capability(instruction.operand(0)); break;
      case Kind::Import:
        module_.imports_.push_back({instruction.id(), set_named(instruction.string_operand(0))});
        break;
      case Kind::Name:
      case Kind::Annotation: annotations_.push_back(&instruction); break;
      default:
        if (instruction.is(spv::OpMemoryModel)) module_.memory_model_ = &instruction;
    }
  }

  void find_functions() {
    Instruction* function = nullptr;
    for (Instruction* limit : function_limits_) {
      if (limit->is(spv::OpFunction)) {
        if (function) refuse(limit->offset(), "starts a function inside another");
        function = limit;
      } else {
        if (!function) refuse(limit->offset(), "ends a function that never started");
        module_.functions_.push_back({std::exchange(function, nullptr), limit});
      }
      check_outside_blocks(limit->next(), function != nullptr);
    }
    if (function) throw BadModule("its last function has no end: the module is truncated");
  }

  // Checks what comes before a function's first block, or between two functions.
  void check_outside_blocks(Instruction& first, bool in_function) const {
    uint32_t count = 0;
    for (const Instruction& instruction : InstructionRange(first, module_.end_of(Section::Functions))) {
      if (instruction.is(spv::OpFunction, spv::OpFunctionEnd)) return;
      if (instruction.is(spv::OpLabel)) {
        if (in_function) return;
        refuse(instruction.offset(), "starts a block outside any function");
      }
      const bool may_lead = instruction.is(spv::OpFunctionParameter, spv::OpLine, spv::OpNoLine, spv::OpExtInst) ||
                            instruction.kind() == Kind::Type || instruction.kind() == Kind::Unknown;
      if (!in_function) continue;
      if (!may_lead) refuse(instruction.offset(), "comes before its function's first block");
      if (++count > kMaxParameters) refuse(instruction.offset(), "is past the limit of 4096 parameters");
    }
  }

  // An unknown instruction's result is the id among its first two words that nothing else defines. Knowing its type
  // lets an index that it computes be guarded like any other.
  void guess_result(Instruction& unknown) {
    const WordSpan operands = unknown.operands();
    const auto is_free = [&](size_t index) {
      const Id id = index < operands.size() ? operands[index] : 0;
      return id != 0 && id < module_.id_bound() && !module_.try_definition(id);
    };
    const Instruction* type = operands.empty() ? nullptr : module_.try_definition(operands[0]);
    if (is_free(0)) {
      unknown.first_operand_ = 2;
    } else if (is_free(1) && type && type->first_operand_ == 2 && !type->is(spv::OpLabel)) {
      unknown.first_operand_ = 3;
    } else {
      return;
    }
    module_.definitions_[unknown.id()] = &unknown;
  }

  // Types must not contain themselves or nest without limit, because the passes walk over them.
  void check_types() const {
    std::vector<uint8_t> depths(module_.id_bound());
    for (const Instruction* type : types_) {
      if (type->is(spv::OpTypeVector, spv::OpTypeMatrix) && (type->operand(1) < 2 || type->operand(1) > 16)) {
        refuse(type->offset(), "declares a vector or matrix of " + std::to_string(type->operand(1)));
      }
      if (type->is(spv::OpTypeInt, spv::OpTypeFloat) && (type->operand(0) == 0 || type->operand(0) > 64)) {
        refuse(type->offset(), "declares a number of " + std::to_string(type->operand(0)) + " bits");
      }
      uint32_t depth = 0;
      for (const Id part_id : parts_of(*type)) {
        const Instruction& part = module_.definition(part_id);
        if (part.offset() >= type->offset() && !module_.type(part_id).is_pointer()) {
          refuse(type->offset(), "is a type made of one that is declared later");
        }
        depth = std::max<uint32_t>(depth, depths[part_id] + 1);
      }
      if (depth > kMaxTypeNesting) refuse(type->offset(), "nests types more than 255 deep");
      depths[type->id()] = static_cast<uint8_t>(depth);
    }
  }

  // A module that was truncated between two instructions parses well, and shows it only by ids that are never defined.
  void check_references() const {
    const std::vector<EntryPoint> entry_points = module_.entry_points();
    if (module_.has_capability(newer::CapabilityGraphARM)) {
      check_graphs();
    } else if (entry_points.empty() && !module_.has_capability(spv::CapabilityLinkage)) {
      throw BadModule("it has no entry point, so it may be truncated");
    }
    const auto check = [&](Id function) {
      if (!module_.try_definition(function)) {
        throw BadModule("it lacks the function %" + std::to_string(function) + ", so it may be truncated");
      }
    };
    for (const EntryPoint& entry_point : entry_points) check(entry_point.function());
    for (const Id callee : callees_) check(callee);
  }

  // A data graph of SPV_ARM_graph has an entry point of its own kind, and comes after any functions.
  void check_graphs() const {
    if (!module_.may_have(newer::OpGraphEntryPointARM)) {
      throw BadModule("it has no graph entry point, so it may be truncated");
    }
    bool is_open = false;
    for (const Instruction& instruction : module_.section(Section::Functions)) {
      if (instruction.is(newer::OpGraphARM, newer::OpGraphEndARM)) is_open = instruction.is(newer::OpGraphARM);
      if (instruction.is(newer::OpGraphEntryPointARM)) is_open |= !module_.try_definition(instruction.operand(0));
    }
    if (is_open) throw BadModule("one of its graphs has no end: the module is truncated");
  }

  void index_annotations() {
    const bool has_groups = module_.may_have(spv::OpDecorationGroup);
    module_.annotations_.links_.reserve(annotations_.size() + 1);
    for (Instruction* annotation : annotations_) {
      if (!annotation->is(spv::OpDecorationGroup, spv::OpGroupDecorate, spv::OpGroupMemberDecorate)) {
        module_.annotations_.index(*annotation);
      }
    }
    if (has_groups) flatten_groups();
  }

  // Puts each group's decorations directly on its targets, so that no other code has to know about groups. A group may
  // repeat a decoration that its target already has. That is invalid without a group, so repeats are dropped.
  void flatten_groups() {
    std::unordered_map<Id, std::vector<const Instruction*>> by_target;
    for (const Instruction* annotation : annotations_) {
      if (annotation->is(spv::OpDecorate, spv::OpDecorateId, spv::OpDecorateString)) {
        by_target[annotation->operand(0)].push_back(annotation);
      }
    }
    for (Instruction* use : annotations_) {
      if (!use->is(spv::OpGroupDecorate, spv::OpGroupMemberDecorate)) continue;
      const size_t step = use->is(spv::OpGroupDecorate) ? 1 : 2;
      for (size_t target = 1; target + step <= use->operand_count(); target += step) {
        for (const Instruction* decoration : by_target[use->operand(0)]) {
          const Op on_member = decoration->is(spv::OpDecorate) ? spv::OpMemberDecorate : spv::OpMemberDecorateString;
          module_.annotations_.append_once(step == 1 ? decoration->op() : on_member, use->operands(target).first(step),
                                           decoration->operands(1));
        }
      }
      module_.remove(*use);
    }
    for (Instruction* annotation : annotations_) {
      if (annotation->is(spv::OpDecorationGroup)) module_.remove(*annotation);
    }
  }

  Module& module_;
  size_t size_;
  std::vector<Instruction*> annotations_, types_, unknown_, function_limits_;
  Words callees_;
};

Module::Module(WordSpan input)
    : input_(input), arena_(4 * std::min(input.size(), kMaxModuleWords) * sizeof(Word) + 16384) {
  check_header(input);
  Reader(*this).read();
}

}  // namespace spvguard
