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
    module_.definitions_.reserve(size_t{module_.input_[3]} * 3 / 2);
    module_.definitions_.resize(std::max<Id>(module_.input_[3], 1));
    make_sections();
    read_declarations();
    if (!module_.memory_model_) throw BadModule("it has no OpMemoryModel, so it may be truncated");
    read_functions();
    for (Instruction* unknown : unknown_) guess_result(*unknown);
    check_types();
    check_references();
    index_annotations();
    module_.restructured_ = false;
  }

 private:
  void make_sections() {
    Word* no_words = new (module_.arena_.allocate(sizeof(Word), alignof(Word))) Word{0};
    for (Instruction*& end : module_.section_ends_) {
      end = &module_.new_node(no_words, spv::OpNop, 0, 0);
      end->previous_ = end->next_ = end;
      if (end != module_.section_ends_[0]) Module::link(*end, *module_.section_ends_[0]);
    }
  }

  [[gnu::always_inline]] Instruction& read_instruction() {
    Word* words = module_.working_copy_ + offset_;
    const Op op = words[0] & spv::OpCodeMask;
    const size_t size = words[0] >> spv::WordCountShift;
    const Grammar grammar = grammar_of(op);
    if (size < grammar.least_words || size > size_ - offset_) refuse_size(size);
    Instruction& instruction = module_.new_node(words, op, grammar.first_operand, static_cast<uint32_t>(offset_));
    offset_ += size;
    if (grammar.first_operand > 1) define(instruction);
    if (grammar.kind == Kind::Unknown) {
      unknown_.push_back(&instruction);
    } else if (!module_.opcodes_[op]) {
      module_.opcodes_[op] = true;
    }
    return instruction;
  }

  [[noreturn]] void refuse_size(size_t size) const {
    if (size == 0) refuse(offset_, "has a length of zero");
    refuse(offset_, size > size_ - offset_ ? "runs past the end: the module is truncated" : "has too few operands");
  }

  void define(Instruction& instruction) {
    const Id id = instruction.id();
    if (id == 0 || id >= module_.bound() || module_.definitions_[id]) refuse_id(instruction);
    module_.definitions_[id] = &instruction;
  }

  [[noreturn]] void refuse_id(const Instruction& instruction) const {
    refuse(instruction.offset(),
           "defines %" + std::to_string(instruction.id()) +
               (module_.try_definition(instruction.id()) ? " a second time" : ", which is outside the id bound"));
  }

  // An instruction that comes too late for its section, or that we do not know, stays where it was found.
  void read_declarations() {
    Section section = Section::Capabilities;
    while (offset_ < size_ && (module_.working_copy_[offset_] & spv::OpCodeMask) != spv::OpFunction) {
      Instruction& instruction = read_instruction();
      const Kind kind = instruction.kind();
      if (kind != Kind::Unknown && !instruction.is(spv::OpNop)) {
        section = std::max(section, static_cast<Section>(std::min(kind, Kind::Type)));
      }
      Module::link(instruction, module_.end_of(section));
      if (kind <= Kind::Type) note_declaration(instruction);
    }
  }

  void note_declaration(Instruction& instruction) {
    switch (instruction.kind()) {
      case Kind::Capability: module_.capabilities_.push_back(instruction.operand(0)); break;
      case Kind::Import:
        module_.imports_.push_back({instruction.id(), set_named(instruction.string_operand(0))});
        break;
      case Kind::Name:
      case Kind::Annotation: annotations_.push_back(&instruction); break;
      case Kind::Type: types_.push_back(&instruction); break;
      default:
        if (instruction.is(spv::OpMemoryModel)) module_.memory_model_ = &instruction;
    }
  }

  void read_functions() {
    Instruction& end = module_.end_of(Section::Functions);
    Instruction* function = nullptr;
    bool has_blocks = false;
    while (offset_ < size_) {
      Instruction& instruction = read_instruction();
      Module::link(instruction, end);
      const bool is_structure = instruction.is(spv::OpFunction, spv::OpFunctionEnd, spv::OpFunctionCall) ||
                                (instruction.kind() == Kind::Type);
      if (has_blocks && !is_structure) continue;
      if (instruction.is(spv::OpLabel)) {
        if (!function) refuse(instruction.offset(), "starts a block outside any function");
        has_blocks = true;
      } else if (instruction.is(spv::OpFunction)) {
        if (function) refuse(instruction.offset(), "starts a function inside another");
        function = &instruction;
      } else if (instruction.is(spv::OpFunctionEnd)) {
        has_blocks = false;
        if (!function) refuse(instruction.offset(), "ends a function that never started");
        module_.functions_.push_back({std::exchange(function, nullptr), &instruction});
      } else if (instruction.is(spv::OpFunctionCall) && has_blocks) {
        callees_.push_back(instruction.operand(0));
      } else if (instruction.kind() == Kind::Type) {
        types_.push_back(&instruction);
      } else if (!has_blocks && !instruction.is(spv::OpFunctionParameter, spv::OpLine, spv::OpNoLine, spv::OpExtInst) &&
                 function && instruction.kind() != Kind::Unknown) {
        refuse(instruction.offset(), "comes before its function's first block");
      }
    }
    if (function) throw BadModule("its last function has no end: the module is truncated");
  }

  // An unknown instruction's result is the id among its first two words that nothing else defines. Knowing its type
  // lets an index that it computes be guarded like any other.
  void guess_result(Instruction& unknown) {
    const WordSpan operands = unknown.operands();
    const auto is_free = [&](size_t index) {
      const Id id = index < operands.size() ? operands[index] : 0;
      return id != 0 && id < module_.bound() && !module_.try_definition(id);
    };
    const Instruction* type = operands.empty() ? nullptr : module_.try_definition(operands[0]);
    if (is_free(0)) {
      unknown.first_operand_ = 2;
    } else if (is_free(1) && type && type->first_operand_ == 2 && !type->is(spv::OpLabel)) {
      unknown.first_operand_ = 3;
    } else {
      return;
    }
    define(unknown);
  }

  // Types must not contain themselves or nest without limit, because the passes recurse over them.
  void check_types() const {
    std::vector<uint8_t> depths(module_.bound());
    for (const Instruction* type : types_) {
      if (type->is(spv::OpTypeVector, spv::OpTypeMatrix) && (type->operand(1) < 2 || type->operand(1) > 16)) {
        refuse(type->offset(), "declares a vector or matrix of " + std::to_string(type->operand(1)));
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

  // A module that was cut between two instructions shows only in what it names and lacks.
  void check_references() const {
    const std::vector<EntryPoint> entry_points = module_.entry_points();
    if (entry_points.empty() && !module_.has_capability(spv::CapabilityLinkage)) {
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

  void index_annotations() {
    const bool has_groups = module_.may_have(spv::OpDecorationGroup);
    module_.annotations_.links_.reserve(annotations_.size() + 1);
    for (Instruction* annotation : annotations_) {
      if (!annotation->is(spv::OpDecorationGroup, spv::OpGroupDecorate, spv::OpGroupMemberDecorate)) {
        module_.annotations_.index(*annotation);
      }
    }
    if (has_groups) dissolve_groups();
  }

  // Gives each target a group's decorations directly, so that nothing else has to know of groups.
  void dissolve_groups() {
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
          module_.annotations_.append(step == 1 ? decoration->op() : on_member, use->operands(target).first(step),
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
  size_t offset_ = kHeaderWords;
  std::vector<Instruction*> annotations_, types_, unknown_;
  Words callees_;
};

Module::Module(WordSpan input)
    : input_(input), arena_(4 * std::min(input.size(), kMaxModuleWords) * sizeof(Word) + 16384) {
  check_header(input);
  Reader(*this).read();
}

}  // namespace spvguard
