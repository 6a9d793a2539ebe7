// Finds a NaN that reaches a buffer, an image or an output, and names the instruction that made it from numbers.
//
//     r = a / b;     becomes    r = a / b;  tag_r = isnan(a) ? tag_a : isnan(b) ? tag_b : (this place, a, b);
//     out[i] = r;    becomes    if (isnan(r)) note(tag_r);  out[i] = r;
//
// A tag means something only while its value is NaN, so one that is selected away, or dropped by min or max, is
// harmless. Integers keep the tag of a float whose bits they hold, since translators store everything as integers.
#include <algorithm>

#include "core/analysis/image_operands.h"
#include "core/analysis/type_contains.h"
#include "core/ir/operands.h"
#include "core/passes/bounds/site_names.h"
#include "core/passes/checks/shadow/float_bits.h"
#include "core/passes/checks/shadow/float_operations.h"
#include "core/passes/checks/shadow/tag_flow.h"

namespace spvguard::checks {
namespace {

// A tag is a note of four words. The last one's lowest bit says that the NaN has been through arithmetic. Without that,
// it may be an integer that is only being moved about as a float.
constexpr Word kTagWords = 4, kComputed = 1, kLostOperands = 0x7FC00000, kUpperHalf = 0xFFFF0000;

class NanCheck : public TagFlow {
 public:
  NanCheck(SanitizerContext& context, TrackedVariables& variables) : TagFlow(context, variables, kTagWords) {}

 private:
  struct Scalar {
    Id bits = 0, is_nan = 0;  // Zero for one that cannot hold a NaN.
    bool is_float = false;
  };

  // A scalar that goes into an operation or a store.
  struct Source {
    Scalar scalar;
    Id tag;
  };

  void find_sources() override {
    for (const TrackedVariables::Body& body : variables_.bodies()) {
      for (const Instruction* instruction : body.instructions) {
        if (instruction->type() && has_float_(module_.type(instruction->type())) &&
            !instruction->is(spv::OpConvertSToF, spv::OpConvertUToF, spv::OpPhi, spv::OpFunctionCall,
                             spv::OpFunctionParameter)) {
          tagged_.add_source(instruction->id());
        }
        // A constant NaN has no tag, and must be seen all the same.
        const Id variable = is_store(*instruction) ? variables_.variable_of(instruction->operand(0)) : 0;
        if (variable && is_output(variable) && has_float_(module_.type_of(variable).pointee()))
          tagged_.add_source(variable);
      }
    }
  }

  bool passes_tags(const Instruction& instruction) override {
    return instruction.is(spv::OpBitcast) ||
           (instruction.op() >= spv::OpGroupNonUniformBroadcast && instruction.op() <= spv::OpGroupNonUniformQuadSwap);
  }

  bool is_output(Id variable) const { return module_.type_of(variable).storage_class() == spv::StorageClassOutput; }

  // Any other variable keeps only the tag of the last NaN that was stored into it, which fits in registers.
  uint32_t cells_of(Id variable) override {
    const uint32_t scalars = variables_.scalars(variable);
    return is_output(variable) || (scalars <= kMostTaggedScalars && !variables_.has_dynamic_index(variable)) ? scalars
                                                                                                             : 1;
  }

  // --- Scalars

  void take_apart(Builder& b, Id value, std::vector<Scalar>& scalars) {
    const Type type = b.type_of(value);
    const Type number = type.scalar();
    if (number.is_float() || (number.is_int() && number.width() == 32)) {
      const Id bits = float_bits(b, value), is_nan = is_nan_pattern(b, bits);
      for (Word i = 0; i < type.components(); ++i)
        scalars.push_back({component_of(b, bits, i), component_of(b, is_nan, i), number.is_float()});
    } else if (number.is_scalar() || type.is_pointer() || is_storage_only_(type)) {
      scalars.resize(scalars.size() + scalars_of(type));
    } else {
      const Budget::DepthGuard depth_guard(module_.budget());
      for (Word i = 0; i < context_.sizes.length(type).value_or(0); ++i) take_apart(b, b.extract(value, i), scalars);
    }
  }

  // The tests are built once, where the value is made. What is not used is dead code.
  std::vector<Source> sources_of(Id value) {
    Instruction& definition = module_.definition(value);
    const uint32_t count = scalars_of(module_.type(definition.type()));
    std::vector<Scalar>& scalars = scalars_[{function_->id(), value}];
    if (scalars.empty() && count != 0) {
      const bool is_outside =
          definition.kind() == Kind::Constant || definition.is(spv::OpUndef, spv::OpFunctionParameter);
      Builder b{module_, is_outside ? start_of(*function_) : after(definition)};
      take_apart(b, is_outside && definition.is(spv::OpUndef) ? b.null(definition.type()) : value, scalars);
    }
    Tags tags = tags_of(value);
    tags.resize(scalars.size());
    std::vector<Source> sources;
    sources.reserve(scalars.size());
    for (size_t i = 0; i < scalars.size(); ++i) sources.push_back({scalars[i], tags[i]});
    return sources;
  }

  // The tag of the first source that is NaN. Sources in a row with one tag, as those of one load are, share a select.
  Id first_nan(Builder& b, std::span<const Source> sources, Id otherwise) {
    Id is_nan = 0;
    for (size_t i = sources.size(); i-- > 0;) {
      is_nan = b.logical_or(is_nan, sources[i].scalar.is_nan);
      if (!is_nan || (i > 0 && sources[i - 1].tag == sources[i].tag)) continue;
      otherwise = otherwise ? b.select(is_nan, or_none(sources[i].tag), otherwise) : or_none(sources[i].tag);
      is_nan = 0;
    }
    return otherwise;
  }

  // --- Where tags come from

  Id constant_tag(Word place, Word first_operand = kLostOperands, Word last_word = 0) {
    Declarations declare(module_);
    return module_.intern(
        spv::OpConstantComposite, tag_type_,
        {declare.u32(place << 16), declare.u32(first_operand), declare.u32(0), declare.u32(last_word)});
  }

  Id input_tag(const Instruction& at, Id source) {
    const Type type = module_.type_of(source);
    const Word storage = type.is_pointer() ? type.storage_class() : Word{spv::StorageClassUniformConstant};
    const bool is_buffer =
        storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassPhysicalStorageBuffer;
    const Place place{.kind = FindingKind::Nan,
                      .cause = variables_.is_own_memory(source) ? Cause::Unknown : Cause::Input,
                      .operation = Operation::Read,
                      .memory = !type.is_pointer()                    ? MemoryClass::Image
                                : is_buffer                           ? MemoryClass::Storage
                                : storage == spv::StorageClassUniform ? MemoryClass::Uniform
                                                                      : MemoryClass::Local};
    const Site names = type.is_pointer() ? bounds::site_at_end(module_, variables_.path_of(source))
                                         : bounds::site_of_value(module_, source);
    return constant_tag(add_place(at, place, names));
  }

  // Translators load integers and make floats of them. That still counts as an input.
  Id tag_of_bits(const Instruction& cast, Id bits) {
    constexpr int kMostHops = 4;
    const Instruction* source = &module_.definition(bits);
    for (int hop = 0;
         hop < kMostHops && source->is(spv::OpCompositeExtract, spv::OpCompositeConstruct, spv::OpCopyObject,
                                       spv::OpVectorShuffle, spv::OpBitcast, spv::OpPhi);
         ++hop) {
      source = &module_.definition(source->operand(0));
    }
    const bool is_input =
        source->kind() == Kind::Image || (is_load(*source) && !variables_.is_own_memory(source->operand(0)));
    return is_input ? input_tag(*source, source->operand(0))
                    : constant_tag(add_place(cast, {.kind = FindingKind::Nan, .cause = Cause::Bits}));
  }

  Tags cast_bits(Builder& b, const Instruction& cast) {
    const Id value = cast.operand(0);
    const Type from = module_.type_of(value), to = module_.type(cast.type());
    Tags tags =
        from.components() == to.components() && !from.is_pointer() && !to.is_pointer() ? tags_of(value) : Tags{};
    tags.resize(to.components());
    if (!to.scalar().is_float() || from.scalar().is_float()) return tags;
    const Id own = tag_of_bits(cast, value);
    for (Id& tag : tags) tag = tag ? b.select(b.compare(spv::OpIEqual, b.extract(tag, 0), b.u32(0)), own, tag) : own;
    return tags;
  }

  // The operands of another invocation's NaN cannot be kept together.
  Tags reduce(Builder& b, const Instruction& reduction, Word place) {
    Tags tags;
    for (const Source& source : sources_of(reduction.operand(2))) {
      const Id own = b.select(source.scalar.is_nan, b.extract(or_none(source.tag), 0), b.u32(0));
      const Id other = b.emit(spv::OpGroupNonUniformUMax, b.uint_type(),
                              {reduction.operand(0), reduction.operand(1), own}, reduction.operands(3));
      const Id origin = b.select(b.compare(spv::OpIEqual, other, b.u32(0)), b.u32(place << 16), other);
      const Id tag = b.emit(spv::OpCompositeInsert, tag_type_, {origin, constant_tag(0, kLostOperands, kComputed), 0});
      tags.push_back(b.select(b.logical_and(source.scalar.is_nan, b.compare(spv::OpIEqual, own, origin)),
                              or_none(source.tag), tag));
    }
    return tags;
  }

  Tags operate(Builder& b, const Instruction& instruction, FloatOperation operation) {
    const uint32_t count = scalars_of(module_.type(instruction.type()));
    std::vector<std::vector<Source>> operands;
    bool is_mixed = mixes_components(module_, instruction);
    size_t all_scalars = 0;
    for (const Id operand : instruction.operands(instruction.is(spv::OpExtInst) ? 2 : 0)) {
      if (reduces_over_subgroup(instruction) || !has_float_(module_.type_of(operand))) continue;
      const size_t size = operands.emplace_back(sources_of(operand)).size();
      is_mixed |= size != 1 && size != count;
      all_scalars += size;
    }
    // A derivative's other operand is in another invocation.
    const size_t shown = operation.name == "derivative" ? 0
                         : !is_mixed                    ? operands.size()
                         : all_scalars < kTagWords      ? all_scalars
                                                        : 0;
    const Place details{.kind = FindingKind::Nan,
                        .cause = Cause::Operation,
                        .subject = operation.name,
                        .fix = fix_for(operation),
                        .operands = static_cast<uint8_t>(shown)};
    const Word place = operation.can_make_nan ? add_place(instruction, details) : 0;
    if (reduces_over_subgroup(instruction)) return reduce(b, instruction, place);

    Tags tags;
    for (uint32_t i = 0; i < (is_mixed ? 1 : count); ++i) {
      std::vector<Source> sources;
      for (const std::vector<Source>& operand : operands) {
        if (is_mixed) sources.insert(sources.end(), operand.begin(), operand.end());
        if (!is_mixed) sources.push_back(operand[operand.size() == 1 ? 0 : i]);
      }
      Words own{b.u32(place << 16)};
      for (size_t part = 0; part + 1 < kTagWords; ++part)
        own.push_back(part < shown && sources[part].scalar.bits ? sources[part].scalar.bits : b.u32(0));
      std::erase_if(sources, [&](const Source& source) { return !source.tag; });
      const Id tag = first_nan(b, sources, place ? b.construct(tag_type_, own) : 0);
      tags.push_back(tag ? b.binary(spv::OpBitwiseOr, tag, constant_tag(0, 0, kComputed)) : 0);
    }
    tags.resize(count, tags.back());
    return tags;
  }

  Tags compute(Builder& b, const Instruction& instruction) override {
    if (instruction.is(spv::OpBitcast)) return cast_bits(b, instruction);
    if (std::optional<Tags> moved = move_across_subgroup(b, instruction)) return *moved;
    const Type type = module_.type(instruction.type());
    if (!has_float_(type)) return {};
    if (const std::optional<FloatOperation> operation = float_operation(module_, instruction))
      return operate(b, instruction, *operation);
    const bool is_glsl = module_.extended_number(instruction, InstructionSet::Glsl).has_value();
    Id tag = 0;
    if (instruction.kind() == Kind::Image || instruction.kind() == Kind::Atomic) {
      tag = input_tag(instruction, instruction.operand(0));
    } else if (is_glsl) {
      const Id source = instruction.operand(2);
      tag = module_.type_of(source).is_pointer() ? input_tag(instruction, source) : tag_of_bits(instruction, source);
    } else {
      tag = constant_tag(add_place(instruction, {.kind = FindingKind::Nan, .cause = Cause::Unknown}));
    }
    return Tags(scalars_of(type), tag);
  }

  // --- Memory

  // Zero if there is no room. Invocations share it, so two NaNs that are stored at once may mix their words.
  Word workgroup_cell(Id variable) {
    WorkgroupShadow& shadow = context_.shadow;
    const auto [cell, is_new] = workgroup_cells_.try_emplace(variable);
    if (is_new && shadow.free_words() >= kTagWords) cell->second = shadow.take(kTagWords) + 1;
    return shadow.is_available_in(function_->id()) ? cell->second : 0;
  }

  Tags load(Builder& b, const Instruction& access) override {
    const Id pointer = access.operand(0), variable = variables_.variable_of(pointer);
    const uint32_t count = scalars_of(module_.type(access.type()));
    if (!variable) return Tags(count, input_tag(access, pointer));
    if (!tagged_.contains(variable)) return {};
    if (module_.type_of(variable).storage_class() == spv::StorageClassWorkgroup) {
      const Word cell = workgroup_cell(variable);
      if (!cell) return has_float_(module_.type(access.type())) ? Tags(count, input_tag(access, pointer)) : Tags{};
      Words words;
      for (Word i = 0; i < kTagWords; ++i) words.push_back(context_.shadow.load(b, b.u32(cell - 1 + i)));
      return Tags(count, b.construct(tag_type_, words));
    }
    if (cells_of(variable) == 1) return Tags(count, b.load(cell_pointer(b, variable, b.u32(0))));
    Tags tags = cells_touched(b, access);
    for (Id& tag : tags) tag = b.load(cell_pointer(b, variable, tag));
    return tags;
  }

  void store_in_variable(Builder& b, const Instruction& store, Id variable) {
    const Id value = stored_value(store);
    const bool is_in_workgroup = module_.type_of(variable).storage_class() == spv::StorageClassWorkgroup;
    if (!is_in_workgroup && cells_of(variable) == variables_.scalars(variable)) {
      const Words cells = cells_touched(b, store);
      Tags tags = is_output(variable) ? tags_for_output(b, store) : tags_of(value);
      tags.resize(cells.size());
      for (size_t i = 0; i < cells.size(); ++i) b.store(cell_pointer(b, variable, cells[i]), or_none(tags[i]));
      return;
    }
    const std::vector<Source> sources = sources_of(value);
    if (!is_in_workgroup) {
      const Id cell = cell_pointer(b, variable, b.u32(0));
      return b.store(cell, first_nan(b, sources, b.load(cell)));
    }
    Id has_nan = 0;
    for (const Source& source : sources) has_nan = b.logical_or(has_nan, source.scalar.is_nan);
    const Word cell = workgroup_cell(variable);
    if (!has_nan || !cell) return;
    b.emit_if(has_nan, [&] {
      const Id tag = first_nan(b, sources, 0);
      for (Word i = 0; i < kTagWords; ++i) context_.shadow.store(b, b.u32(cell - 1 + i), b.extract(tag, i));
    });
  }

  // --- Where NaN matters

  // Puts the place of the store into a tag. One with no origin gets the store for that too.
  Id arriving_at(Builder& b, Id tag, Word place) {
    const Id origin = b.binary(spv::OpBitwiseAnd, b.extract(tag, 0), b.u32(kUpperHalf));
    const Id known = b.select(b.compare(spv::OpIEqual, origin, b.u32(0)), b.u32(place << 16), origin);
    return b.emit(spv::OpCompositeInsert, tag_type_, {b.binary(spv::OpBitwiseOr, known, b.u32(place)), tag, 0});
  }

  Word add_sink(const Instruction& at, std::string_view subject, MemoryClass memory, const Site& names) {
    const bool is_colour =
        subject == "output" && has_only_fragment_shaders() &&
        !module_.annotations().has(variables_.path_of(at.operand(0)).root->id(), spv::DecorationBuiltIn);
    return add_place(at,
                     {.kind = FindingKind::Nan,
                      .cause = Cause::Unknown,
                      .operation = Operation::Write,
                      .memory = memory,
                      .subject = subject,
                      .fix = is_colour ? "nan_output" : ""},
                     names);
  }

  // Zink declares varyings as floats whatever they hold.
  bool is_varying(const Instruction& store) {
    if (!is_store(store) || has_only_fragment_shaders()) return false;
    const Path& path = variables_.path_of(store.operand(0));
    return path.storage_class == spv::StorageClassOutput &&
           module_.annotations().has(path.root->id(), spv::DecorationLocation);
  }

  // What may be an integer is a NaN only if it has been through arithmetic. Zero if it never is one.
  static Id counts_as_nan(Builder& b, const Source& source, bool may_be_integer) {
    if (!source.scalar.is_nan || (source.scalar.is_float && !may_be_integer)) return source.scalar.is_nan;
    if (!source.tag) return 0;
    const Id computed = b.binary(spv::OpBitwiseAnd, b.extract(source.tag, kTagWords - 1), b.u32(kComputed));
    return b.logical_and(source.scalar.is_nan, b.compare(spv::OpINotEqual, computed, b.u32(0)));
  }

  // An output may be written again, so it is checked only when it is sent on. Until then its tag is zero unless it is
  // NaN.
  Tags tags_for_output(Builder& b, const Instruction& store) {
    const Word place = add_sink(store, "output", MemoryClass::Local,
                                bounds::site_at_end(module_, variables_.path_of(store.operand(0))));
    Tags tags;
    for (const Source& source : sources_of(stored_value(store))) {
      const Id is_nan = place && source.scalar.is_float ? counts_as_nan(b, source, is_varying(store)) : 0;
      tags.push_back(is_nan ? b.select(is_nan, arriving_at(b, or_none(source.tag), place), or_none(0)) : 0);
    }
    return tags;
  }

  void note(Builder& b, Id failed, Id tag) {
    context_.pending.note(b, function_->id(), failed, b.extract(tag, 0),
                          {b.extract(tag, 1), b.extract(tag, 2), b.extract(tag, 3)});
  }

  void check_output(Builder& b, Id variable) {
    Id tag = 0;
    for (const OutputPart& part : parts_of_output(variable)) {
      for (uint32_t cell = part.first; part.store && cell < part.first + part.count; ++cell) {
        const Id next = b.load(cell_pointer(b, variable, b.u32(cell)));
        tag = tag ? b.select(b.compare(spv::OpIEqual, b.extract(tag, 0), b.u32(0)), next, tag) : next;
      }
    }
    if (tag) note(b, b.compare(spv::OpINotEqual, b.extract(tag, 0), b.u32(0)), tag);
  }

  void check_value(Instruction& at, Id value, size_t most_scalars, std::string_view subject, MemoryClass memory,
                   const Site& names) {
    if (!has_float_(module_.type_of(value)) && tags_of(value).empty()) return;
    std::vector<Source> sources = sources_of(value);
    sources.resize(std::min(sources.size(), most_scalars));
    const bool may_be_integer = is_varying(at);
    std::erase_if(sources, [&](const Source& source) {
      return !source.scalar.is_nan || ((may_be_integer || !source.scalar.is_float) && !source.tag);
    });
    const Word place = sources.empty() ? 0 : add_sink(at, subject, memory, names);
    if (!place) return;
    Builder b{module_, before(at)};
    Id failed = 0;
    for (Source& source : sources) {
      source.scalar.is_nan = counts_as_nan(b, source, may_be_integer);
      failed = b.logical_or(failed, source.scalar.is_nan);
    }
    note(b, failed, arriving_at(b, first_nan(b, sources, 0), place));
  }

  void visit_store(Instruction& store, Id value) {
    const Id pointer = store.operand(0);
    if (const Id variable = variables_.variable_of(pointer)) {
      Builder b{module_, before(store)};
      if (tagged_.contains(variable) && is_store(store)) store_in_variable(b, store, variable);
      return;
    }
    const Word storage = module_.type_of(pointer).storage_class();
    const bool is_buffer = storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform ||
                           storage == spv::StorageClassPhysicalStorageBuffer;
    if (!is_buffer && storage != spv::StorageClassOutput && storage != spv::StorageClassImage) return;
    const MemoryClass memory = is_buffer                           ? MemoryClass::Storage
                               : storage == spv::StorageClassImage ? MemoryClass::Image
                                                                   : MemoryClass::Local;
    check_value(store, value, SIZE_MAX,
                is_buffer                      ? "buffer"
                : memory == MemoryClass::Image ? "image"
                                               : "output",
                memory, bounds::site_at_end(module_, variables_.path_of(pointer)));
  }

  void visit(Instruction& instruction) override {
    if (is_store(instruction) || instruction.is(spv::OpAtomicExchange, spv::OpAtomicFAddEXT)) {
      visit_store(instruction, stored_value(instruction));
    } else if (instruction.is(spv::OpImageWrite)) {
      const Id image = instruction.operand(0);
      check_value(instruction, instruction.operand(2), texel_components(module_, image).value_or(4), "image",
                  MemoryClass::Image, bounds::site_of_value(module_, image));
    }
    for (const Id output : variables_.outputs_sent_by(function_->id(), instruction)) {
      Builder b{module_, before(instruction)};
      if (tagged_.contains(output)) check_output(b, output);
    }
  }

  TypeContains has_float_{[](Type type) { return type.is_float(); }};
  TypeContains is_storage_only_{[](Type type) { return type.is_storage_only(); }};
  std::map<std::pair<Id, Id>, std::vector<Scalar>> scalars_;  // By function and value.
  std::unordered_map<Id, Word> workgroup_cells_;              // By variable: its first word in the shadow, plus one.
};

}  // namespace

void check_nans(SanitizerContext& context, TrackedVariables& variables) { NanCheck(context, variables).run(); }

}  // namespace spvguard::checks
