// Follows values that are undefined, because they come from memory that was never written or from arithmetic.h's cases.
// One is a finding when it decides a branch, an index or an address, or reaches a buffer, an image or an output.
//
//     float x;  y = x * 2;  out[i] = y;    becomes    tag_x = unwritten;  tag_y = tag_x;  if (tag_y) note(tag_y);
//
// So copying such a value is no finding, and neither is computing with it and dropping the result.
#include <algorithm>

#include "core/analysis/image_operands.h"
#include "core/ir/operands.h"
#include "core/passes/bounds/site_names.h"
#include "core/passes/checks/arithmetic.h"
#include "core/passes/checks/shadow/float_bits.h"
#include "core/passes/checks/shadow/float_operations.h"
#include "core/passes/checks/shadow/tag_flow.h"
#include "core/passes/checks/shadow/unwritten_reads.h"
#include "core/passes/fixes/support/zeroing.h"

namespace spvguard::checks {
namespace {

// A tag's upper half is the place where the value became undefined: a load, or arithmetic. Its lower half is the
// arithmetic's detail, or else the place that first computed with the value, or zero until one has.
constexpr Word kLowerHalf = 0xFFFF;

class UndefinedValues : public TagFlow {
 public:
  UndefinedValues(SanitizerContext& context, TrackedVariables& variables) : TagFlow(context, variables, 1) {}

 private:
  // The first words of a workgroup variable's tags, and how many of its scalars have one. One more takes the rest.
  struct SharedTags {
    Word first = 0, count = 0;
  };

  void find_sources() override {
    if (context_.options.uninitialized) unwritten_ = variables_read_unwritten(module_, variables_);
    for (const Id variable : unwritten_) tagged_.add_source(variable);
    for (const TrackedVariables::Body& body : variables_.bodies()) {
      for (const Instruction* instruction : body.instructions) {
        if (is_arithmetic(*instruction)) tagged_.add_source(instruction->id());
      }
    }
  }

  // The guards have arithmetic of their own.
  bool is_arithmetic(const Instruction& instruction) const {
    return context_.options.arithmetic && module_.original_op(instruction) == instruction.op() &&
           may_be_undefined_arithmetic(module_, instruction);
  }

  bool passes_tags(const Instruction& instruction) override {
    return has_known_operands(module_, instruction) && !instruction.is(spv::OpArrayLength);
  }

  // It is the tag of memory that was never written too. Its place is never shown.
  Id undefined_tag() override {
    if (!undefined_ && context_.options.uninitialized)
      undefined_ = context_.pending.add_place(0, module_.memory_model(), use_at({}));
    return undefined_ ? Declarations(module_).u32(undefined_ << 16) : 0;
  }

  Id first_tag_of(Id variable) override { return unwritten_.contains(variable) ? undefined_tag() : 0; }

  // An optimizer leaves only OpUndef of a variable that was never written. The finding is then where that is first
  // used.
  static Place use_at(std::string_view subject, Operation operation = Operation::Compute) {
    return {.kind = FindingKind::Uninitialized,
            .cause = Cause::UndefinedValue,
            .operation = operation,
            .subject = subject,
            .fix = "zero_locals"};
  }

  static Id either(Builder& b, Id one, Id other) {
    return one && other && one != other ? b.glsl(GLSLstd450UMax, b.uint_type(), {one, other}) : std::max(one, other);
  }

  static Id any_of(Builder& b, const Tags& tags) {
    Id all = 0;
    for (const Id tag : tags) all = either(b, all, tag);
    return all;
  }

  static Id unless_zero(Builder& b, Id word, Id then) {
    return b.select(b.compare(spv::OpIEqual, word, b.u32(0)), b.u32(0), then);
  }

  // Records the first use of an uninitialized value in its tag.
  Tags used_by(Builder& b, const Instruction& instruction, std::string_view subject, Tags tags) {
    Word place = 0;
    std::unordered_map<Id, Id> done;
    for (Id& tag : tags) {
      if (!tag || !undefined_tag() || has_use_.contains(tag)) continue;
      if (!place) place = add_place(instruction, use_at(subject));
      Id& result = done[tag];
      if (!result) {
        const Id is_unused = b.compare(spv::OpIEqual, b.binary(spv::OpBitwiseAnd, tag, b.u32(kLowerHalf)), b.u32(0));
        result = b.select(is_unused, unless_zero(b, tag, b.binary(spv::OpBitwiseOr, tag, b.u32(place))), tag);
      }
      has_use_.insert(tag = result);
    }
    return tags;
  }

  Tags after_select(Builder& b, const Instruction& select, Tags chosen) override {
    const Tags condition = used_by(b, select, "select", tags_of(select.operand(0)));
    for (size_t i = 0; i < chosen.size() && !condition.empty(); ++i)
      chosen[i] = either(b, chosen[i], condition[condition.size() == 1 ? 0 : i % condition.size()]);
    return chosen;
  }

  // --- Computations

  // `false && x` and `0 * x` are defined whatever x is. Translators select with masks, as in `(m & a) | (~m & b)`.
  Id is_decisive(Builder& b, const Instruction& instruction, Id operand, Word component) {
    if (!instruction.is(spv::OpLogicalAnd, spv::OpLogicalOr, spv::OpBitwiseAnd, spv::OpBitwiseOr, spv::OpIMul))
      return 0;
    const Id value = component_of(b, operand, component);
    if (instruction.is(spv::OpLogicalOr)) return value;
    if (instruction.is(spv::OpLogicalAnd)) return b.unary(spv::OpLogicalNot, value);
    return b.compare(spv::OpIEqual, value, b.splat(value, instruction.is(spv::OpBitwiseOr) ? -1 : 0));
  }

  Tags operand_tags(const Instruction& instruction, size_t position) {
    Tags tags = tags_of(instruction.operand(position));
    const std::optional<uint32_t> used = position == 1 ? used_coordinates(module_, instruction) : std::nullopt;
    if (used && *used < tags.size()) tags.resize(*used);
    return tags;
  }

  // A tag cannot say which bits are undefined. So where scalars are packed into one, it gets a tag only if all have
  // one.
  static Id all_of(Builder& b, const Tags& tags) {
    Id all = tags.empty() ? 0 : tags[0];
    for (const Id tag : tags) all = all && tag ? b.glsl(GLSLstd450UMin, b.uint_type(), {all, tag}) : 0;
    return all;
  }

  // An element of a product depends on one row of the left and one column of the right. Tags go column by column.
  Tags combine_matrices(Builder& b, const Instruction& instruction, uint32_t count) {
    const Type type = module_.type(instruction.type());
    const uint32_t rows =
        instruction.is(spv::OpVectorTimesMatrix) ? 1 : (type.is_vector() ? type : type.element()).components();
    if (rows == 0 || rows > count) throw BadModule("a matrix has no rows");
    const uint32_t columns = count / rows;
    const Tags left = tags_of(instruction.operand(0));
    Tags result(count);
    if (instruction.is(spv::OpTranspose)) {
      for (Word i = 0; i < count && left.size() == count; ++i) result[i] = left[i % rows * columns + i / rows];
      return result;
    }
    const Tags right = tags_of(instruction.operand(1));
    Tags of_row(rows), of_column(columns);
    for (size_t i = 0; i < left.size(); ++i) of_row[i % rows] = either(b, of_row[i % rows], left[i]);
    for (size_t i = 0; i < right.size(); ++i) {
      Id& column = of_column[i * columns / right.size()];
      column = either(b, column, right[i]);
    }
    for (Word i = 0; i < rows * columns; ++i) result[i] = either(b, of_row[i % rows], of_column[i / rows]);
    return result;
  }

  Tags combine(Builder& b, const Instruction& instruction, uint32_t count) {
    const Word number = module_.extended_number(instruction, InstructionSet::Glsl).value_or(GLSLstd450Bad);
    if (number >= GLSLstd450PackSnorm4x8 && number <= GLSLstd450PackDouble2x32)
      return {all_of(b, tags_of(instruction.operand(2)))};
    if (count > 1 && instruction.is(spv::OpVectorTimesMatrix, spv::OpMatrixTimesVector, spv::OpMatrixTimesMatrix,
                                    spv::OpOuterProduct, spv::OpTranspose))
      return combine_matrices(b, instruction, count);
    Tags result(count);
    const bool is_mixed = mixes_components(module_, instruction);
    for_each_id_operand(module_, instruction, [&](size_t position) {
      const Tags tags = operand_tags(instruction, position);
      if (tags.empty() || (position == 0 && instruction.is(spv::OpBitFieldInsert))) return;
      const Id all = is_mixed || tags.size() != count ? any_of(b, tags) : 0;
      for (Word i = 0; i < count; ++i) {
        Id tag = all ? all : tags.size() == count ? tags[i] : 0;
        const Id other = tag && instruction.operand_count() == 2 ? instruction.operand(1 - position) : 0;
        if (const Id decides = other ? is_decisive(b, instruction, other, i) : 0) {
          const Tags others = tags_of(other);
          tag = b.select(decides, or_none(i < others.size() ? others[i] : 0), tag);
        }
        result[i] = either(b, result[i], tag);
      }
    });
    return result;
  }

  Tags compute(Builder& b, const Instruction& instruction) override {
    const uint32_t count = scalars_of(module_.type(instruction.type()));
    if (std::optional<Tags> moved = move_across_subgroup(b, instruction)) return *moved;
    if (instruction.is(spv::OpBitcast)) {
      const Tags tags = tags_of(instruction.operand(0));
      return tags.size() == count ? tags : Tags(count, all_of(b, tags));
    }
    Tags tags = used_by(b, instruction, "computation", combine(b, instruction, count));
    if (reduces_over_subgroup(instruction)) {
      for (Id& tag : tags) {
        if (tag)
          tag = b.emit(spv::OpGroupNonUniformUMax, tag_type_, {instruction.operand(0), instruction.operand(1), tag},
                       instruction.operands(3));
      }
    }
    if (!is_arithmetic(instruction)) return tags;
    for (const ArithmeticFault& fault : build_arithmetic_tests(b, instruction)) {
      const Word place =
          add_place(instruction, {.kind = FindingKind::Arithmetic, .cause = fault.cause, .fix = fault.fix});
      for (Word i = 0; place && i < count; ++i) {
        const Id own = b.binary(spv::OpBitwiseOr, component_of(b, fault.detail, i), b.u32(place << 16));
        const Id tag = b.select(component_of(b, fault.happened, i), own, b.u32(0));
        // If an operand is undefined already, that is the cause.
        has_use_.insert(tags[i] = tags[i] ? b.select(b.compare(spv::OpIEqual, tags[i], b.u32(0)), tag, tags[i]) : tag);
      }
    }
    return tags;
  }

  // --- Memory

  bool is_in_workgroup(Id variable) const {
    return module_.type_of(variable).storage_class() == spv::StorageClassWorkgroup;
  }

  // The smallest variables come first, so that what they leave goes to the others.
  const SharedTags& shared_tags(Id variable) {
    if (!shared_tags_.empty()) return shared_tags_[variable];
    Words all;
    for (const Instruction& global : module_.section(Section::Globals)) {
      if (global.is(spv::OpVariable) && tagged_.contains(global.id()) && is_in_workgroup(global.id()))
        all.push_back(global.id());
    }
    std::ranges::stable_sort(all, {}, [&](Id each) { return variables_.scalars(each); });
    for (size_t waiting = all.size(); const Id each : all) {
      const uint32_t words =
          std::min(variables_.scalars(each) + 1, static_cast<uint32_t>(context_.shadow.free_words() / waiting--));
      shared_tags_[each] = words > 1 ? SharedTags{context_.shadow.take(words), words - 1} : SharedTags{};
    }
    return shared_tags_[variable];
  }

  // The shadow starts as zero, which must read as the variable's first tag.
  Id load_shared(Builder& b, Id variable, Id cell) {
    const auto [first, count] = shared_tags(variable);
    const Id word = b.binary(spv::OpIAdd, b.glsl(GLSLstd450UMin, b.uint_type(), {cell, b.u32(count)}), b.u32(first));
    const Id tag = b.binary(spv::OpBitwiseXor, context_.shadow.load(b, word), or_none(first_tag_of(variable)));
    return b.select(b.compare(spv::OpULessThan, cell, b.u32(count)), tag, b.u32(0));
  }

  void store_cell(Builder& b, Id variable, Id cell, Id tag) {
    if (!is_in_workgroup(variable)) return b.store(cell_pointer(b, variable, cell), or_none(tag));
    const auto [first, count] = shared_tags(variable);
    const Id word = b.binary(spv::OpIAdd, b.glsl(GLSLstd450UMin, b.uint_type(), {cell, b.u32(count)}), b.u32(first));
    context_.shadow.store(b, word, b.binary(spv::OpBitwiseXor, or_none(tag), or_none(first_tag_of(variable))));
  }

  bool has_shadow(Id variable) {
    return tagged_.contains(variable) && (!is_in_workgroup(variable) || shared_tags(variable).count != 0);
  }

  Tags load(Builder& b, const Instruction& access) override {
    const Id variable = variables_.variable_of(access.operand(0));
    if (!has_shadow(variable)) return {};
    const Word storage = module_.type_of(variable).storage_class();
    const bool is_shared = storage == spv::StorageClassWorkgroup, is_output = storage == spv::StorageClassOutput;
    const Place details{.kind = FindingKind::Uninitialized,
                        .cause = Cause::UnwrittenMemory,
                        .operation = module_.original_op(access) == spv::OpLoad || access.is(spv::OpLoad)
                                         ? Operation::Read
                                         : Operation::Atomic,
                        .subject = is_shared                             ? "workgroup"
                                   : is_output                           ? "output"
                                   : storage == spv::StorageClassPrivate ? "private"
                                                                         : "function",
                        .fix = is_shared   ? "zero_workgroup"
                               : is_output ? "zero_outputs"
                                           : "zero_locals",
                        .may_be_a_copy = !is_shared && access.operand(0) == variable};
    const Word place = undefined_tag() ? add_place(access, details,
                                                   bounds::site_at_end(module_, variables_.path_of(access.operand(0))))
                                       : 0;
    Tags tags = cells_touched(b, access);
    for (Id& tag : tags) {
      tag = is_shared ? load_shared(b, variable, tag) : b.load(cell_pointer(b, variable, tag));
      if (place) tag = b.select(b.compare(spv::OpIEqual, tag, undefined_tag()), b.u32(place << 16), tag);
    }
    return tags;
  }

  void store_in_variable(Builder& b, const Instruction& access, Id variable, Tags tags) {
    const Words cells = cells_touched(b, access);
    if (cells.empty() && !is_in_workgroup(variable)) return reset_shadow(b, variable, 0);
    // This tells an undefined value that was written from an output that was not.
    if (module_.type_of(variable).storage_class() == spv::StorageClassOutput)
      tags = used_by(b, access, "output", std::move(tags));
    tags.resize(cells.size());
    for (size_t i = 0; i < cells.size(); ++i) store_cell(b, variable, cells[i], tags[i]);
  }

  void remark_on_read(const Instruction& access, Id variable) {
    const Id pointer = access.operand(0);
    if (!context_.options.uninitialized || !variables_.is_own_memory(pointer) ||
        module_.original_op(access) != access.op())
      return;
    if (!variable) {
      if (scalars_of(module_.type(access.type())) != 0) context_.pass.remarks.add(Remark::UnfollowedVariable);
    } else if (tagged_.contains(variable) && is_in_workgroup(variable) &&
               shared_tags(variable).count < variables_.scalars(variable)) {
      context_.pass.remarks.add(shared_tags(variable).count != 0 ? Remark::PartlyShadowed
                                                                 : context_.shadow.why_no_room());
    }
  }

  // --- Where undefined values matter

  void note(Builder& b, Id tag, Word place) {
    Id places = b.binary(spv::OpBitwiseOr, b.binary(spv::OpBitwiseAnd, tag, b.u32(~kLowerHalf)), b.u32(place));
    const Id detail = b.binary(spv::OpBitwiseAnd, tag, b.u32(kLowerHalf));
    if (undefined_) {
      const Id first_use = b.select(b.compare(spv::OpIEqual, detail, b.u32(0)), b.u32(place), detail);
      const Id from_use =
          b.binary(spv::OpBitwiseOr, b.binary(spv::OpShiftLeftLogical, first_use, b.u32(16)), b.u32(place));
      const Id has_no_origin =
          b.compare(spv::OpIEqual, b.binary(spv::OpShiftRightLogical, tag, b.u32(16)), b.u32(undefined_));
      places = b.select(has_no_origin, from_use, places);
    }
    context_.pending.note(b, function_->id(), b.compare(spv::OpINotEqual, tag, b.u32(0)), places, {detail});
  }

  void check_use(Instruction& use, const Tags& tags, std::string_view subject) {
    if (std::ranges::none_of(tags, std::identity{})) return;
    Builder b{module_, before(use)};
    const bool writes = subject == "buffer" || subject == "image" || subject == "output";
    if (const Word place = add_place(use, use_at(subject, writes ? Operation::Write : Operation::Compute)))
      note(b, any_of(b, tags), place);
  }

  void check_output(Instruction& sender, Id variable) {
    Builder b{module_, before(sender)};
    const Word masked_out = has_only_fragment_shaders() ? 0 : variables_.masked_out_components(variable);
    for (const OutputPart& part : parts_of_output(variable)) {
      Tags tags;
      for (uint32_t i = 0; i < part.count; ++i) {
        if (i >= 4 || !(masked_out >> i & 1)) tags.push_back(b.load(cell_pointer(b, variable, b.u32(part.first + i))));
      }
      const Place details{.kind = FindingKind::Uninitialized,
                          .cause = Cause::UnwrittenOutput,
                          .operation = Operation::Write,
                          .subject = "output",
                          .fix = fixes::is_zeroed_output(module_, variable, part.member) ? "zero_outputs" : ""};
      const Word place = add_place(part.store ? *part.store : sender, details, part.names);
      if (place && !tags.empty()) note(b, any_of(b, tags), place);
    }
    if (sender.is(spv::OpEmitVertex)) reset_shadow(b, variable, first_tag_of(variable));
  }

  void visit_access(Instruction& access) {
    const Id pointer = access.operand(0), variable = variables_.variable_of(pointer);
    const Path& path = variables_.path_of(pointer);
    Tags indices;
    for (const Step* step = path.last; step; step = step->previous)
      std::ranges::copy(tags_of(step->index), std::back_inserter(indices));
    if (path.root->is(spv::OpImageTexelPointer))
      std::ranges::copy(operand_tags(*path.root, 1), std::back_inserter(indices));
    check_use(access, indices, "index");
    if (path.storage_class == spv::StorageClassPhysicalStorageBuffer)
      check_use(access, tags_of(path.root->id()), "address");
    if (!is_store(access)) remark_on_read(access, variable);
    if (is_load(access)) return;

    const bool replaces = is_store(access) || access.is(spv::OpAtomicExchange);
    Tags value = replaces ? tags_of(stored_value(access)) : Tags{};
    for (const Id operand : replaces ? WordSpan{} : access.operands(3))
      std::ranges::copy(tags_of(operand), std::back_inserter(value));
    if (variable) {
      if (!has_shadow(variable)) return;
      Builder b{module_, before(access)};
      if (!replaces) {
        std::ranges::copy(load(b, access), std::back_inserter(value));
        check_use(access, std::exchange(value, {}), "atomic");
      }
      return store_in_variable(b, access, variable, std::move(value));
    }
    switch (path.storage_class) {
      case spv::StorageClassStorageBuffer:
      case spv::StorageClassUniform:
      case spv::StorageClassPhysicalStorageBuffer: return check_use(access, value, "buffer");
      case spv::StorageClassImage: return check_use(access, value, "image");
      case spv::StorageClassOutput: return check_use(access, value, "output");
      default: break;
    }
  }

  void visit(Instruction& instruction) override {
    if (is_load(instruction) || is_store(instruction) || instruction.kind() == Kind::Atomic) {
      visit_access(instruction);
    } else if (instruction.is(spv::OpBranchConditional, spv::OpSwitch)) {
      // A branch that is not the shader's own is a guard's.
      const bool is_own = module_.original_op(instruction) == instruction.op();
      check_use(instruction, tags_of(instruction.operand(0)), is_own ? "branch" : "index");
    } else if (instruction.is(spv::OpVectorExtractDynamic, spv::OpVectorInsertDynamic)) {
      check_use(instruction, tags_of(instruction.operands().back()), "index");
    } else if (instruction.is(spv::OpImageWrite)) {
      check_use(instruction, operand_tags(instruction, 1), "index");
      Tags texel = tags_of(instruction.operand(2));
      texel.resize(std::min<size_t>(texel.size(), texel_components(module_, instruction.operand(0)).value_or(1)));
      check_use(instruction, texel, "image");
    } else if (instruction.is(spv::OpTraceRayKHR, spv::OpRayQueryInitializeKHR, spv::OpSetMeshOutputsEXT,
                              spv::OpEmitMeshTasksEXT)) {
      Tags all;
      for (const Id operand : instruction.operands()) std::ranges::copy(tags_of(operand), std::back_inserter(all));
      check_use(instruction, all, "argument");
    }
    for (const Id output : variables_.outputs_sent_by(function_->id(), instruction)) {
      if (tagged_.contains(output)) check_output(instruction, output);
    }
  }

  Word undefined_ = 0;
  std::unordered_set<Id> unwritten_;
  std::unordered_set<Id> has_use_;  // Tags whose lower half is sure to be set, unless they are zero.
  std::unordered_map<Id, SharedTags> shared_tags_;
};

}  // namespace

void check_undefined_values(SanitizerContext& context, TrackedVariables& variables) {
  UndefinedValues(context, variables).run();
}

}  // namespace spvguard::checks
