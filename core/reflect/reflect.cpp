// Reflects a module: each entry point's bindings, globals, constants and workgroup size.
#include <spvguard/reflect.h>

#include <algorithm>
#include <bit>

#include "core/analysis/call_graph.h"
#include "core/analysis/workgroup_size.h"
#include "core/ir/half_floats.h"
#include "core/reflect/bindings.h"
#include "core/reflect/names.h"
#include "core/reflect/resource_accesses.h"
#include "core/reflect/sizes.h"
#include "core/reflect/used_declarations.h"

namespace spvguard {
namespace {

// OpTypeImage's operands.
constexpr size_t kDim = 1, kDepth = 2, kArrayed = 3, kMultisampled = 4, kSampled = 5, kFormat = 6;

struct Variable {
  Id id;
  Word storage_class;
  std::optional<Type> type;  // What it holds. An untyped variable need not say.
};

DescriptorType image_descriptor_type(const Instruction& image, bool with_sampler) {
  const bool is_storage = image.operand(kSampled) == 2;
  if (image.operand(kDim) == spv::DimSubpassData) return DescriptorType::InputAttachment;
  if (image.operand(kDim) == spv::DimBuffer) {
    return is_storage ? DescriptorType::StorageTexelBuffer : DescriptorType::UniformTexelBuffer;
  }
  if (with_sampler) return DescriptorType::CombinedImageSampler;
  return is_storage ? DescriptorType::StorageImage : DescriptorType::SampledImage;
}

double float_value(const Instruction& constant, uint32_t width) {
  if (width == 16) return half_value(constant.operand(0));
  if (width == 32) return std::bit_cast<float>(constant.operand(0));
  return std::bit_cast<double>(uint64_t{constant.operand(1)} << 32 | constant.operand(0));
}

class Reflector {
 public:
  Reflector(Module& module, ReflectionDetail detail) : module_(module), full_(detail == ReflectionDetail::Full) {}

  Reflection run() {
    Reflection reflection;
    if (full_) find_constants();
    if (full_) sizes_.measure_all();
    for (const EntryPoint& entry : module_.entry_points()) reflection.entry_points.push_back(entry_point(entry));
    for (const auto& [id, constant] : specializations_) reflection.specialization_constants.push_back(constant);
    return reflection;
  }

 private:
  ReflectedEntryPoint entry_point(const EntryPoint& entry) {
    ReflectedEntryPoint reflected{std::string(entry.name()), entry.stage()};
    std::vector<Variable> variables;
    for (const Id id : calls_.globals_used_by(entry.function())) variables.push_back(variable(id));
    const Words functions = calls_.reached_from(entry.function());
    std::optional<ResourceAccesses> accesses;
    if (full_) accesses.emplace(module_, functions);

    for (const Variable& used : in_binding_order(variables)) {
      reflected.bindings.push_back(binding(used));
      if (full_) add_details(reflected.bindings.back(), used, (*accesses)[used.id]);
    }
    if (full_) {
      add_memory(reflected, variables);
      add_constants(reflected, entry, functions);
    }
    return reflected;
  }

  Variable variable(Id id) const {
    const Instruction& declaration = module_.definition(id);
    Variable found{id, declaration.operand(0)};
    if (declaration.is(spv::OpVariable)) {
      found.type = module_.type_of(id).pointee();
    } else if (declaration.operand_count() > 1) {
      found.type = module_.type(declaration.operand(1));
    }
    return found;
  }

  // Leaves out those that have no binding.
  std::vector<Variable> in_binding_order(std::vector<Variable> variables) const {
    std::erase_if(variables, [&](const Variable& each) { return !annotations_.has(each.id, spv::DecorationBinding); });
    std::ranges::sort(variables, {}, [&](const Variable& each) {
      return std::array{annotations_.value(each.id, spv::DecorationDescriptorSet).value_or(0),
                        annotations_.value(each.id, spv::DecorationBinding).value_or(0), each.id};
    });
    return variables;
  }

  std::string name_of(const Variable& variable) const {
    const std::string_view own = annotations_.name(variable.id);
    const bool has_block = variable.type && variable.type->innermost().is_block();
    const std::string_view name = own.empty() && has_block ? annotations_.name(variable.type->innermost()) : own;
    module_.budget().spend(sizeof(ReflectedBinding) + name.size());
    return std::string(name);
  }

  DescriptorType descriptor_type(const Variable& variable) const {
    if (variable.storage_class == spv::StorageClassStorageBuffer) return DescriptorType::StorageBuffer;
    if (!variable.type) return DescriptorType::Unknown;
    const Type type = variable.type->innermost();
    if (type.is_storage_buffer_in(variable.storage_class)) return DescriptorType::StorageBuffer;
    if (variable.storage_class == spv::StorageClassUniform) return DescriptorType::UniformBuffer;
    switch (type.op()) {
      case spv::OpTypeSampler: return DescriptorType::Sampler;
      case spv::OpTypeImage: return image_descriptor_type(type.declaration(), false);
      case spv::OpTypeSampledImage: return image_descriptor_type(type.member(0).declaration(), true);
      case spv::OpTypeAccelerationStructureKHR: return DescriptorType::AccelerationStructure;
      default: return DescriptorType::Unknown;
    }
  }

  ReflectedBinding binding(const Variable& variable) const {
    ReflectedBinding reflected{annotations_.value(variable.id, spv::DecorationDescriptorSet).value_or(0),
                               annotations_.value(variable.id, spv::DecorationBinding).value_or(0), name_of(variable),
                               descriptor_type(variable)};
    for (std::optional<Type> type = variable.type; type && type->is_array(); type = type->element()) {
      const bool is_runtime = type->is(spv::OpTypeRuntimeArray);
      reflected.runtime_array |= is_runtime;
      reflected.specialized_count |= !is_runtime && !type->length();
      const uint64_t length = is_runtime ? 0 : defaults_[type->declaration().operand(1)].value_or(0);
      const uint64_t count = std::min<uint64_t>(length, UINT32_MAX) * reflected.count;
      reflected.count = static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX));
    }
    return reflected;
  }

  void add_details(ReflectedBinding& reflected, const Variable& variable, ResourceAccess access) {
    const bool is_buffer = variable.storage_class != spv::StorageClassUniformConstant;
    const bool is_writable = reflected.type == DescriptorType::StorageBuffer ||
                             reflected.type == DescriptorType::StorageImage ||
                             reflected.type == DescriptorType::StorageTexelBuffer;
    reflected.access = is_writable || reflected.type == DescriptorType::Unknown ? access : ResourceAccess{.read = true};
    reflected.input_attachment_index = annotations_.value(variable.id, spv::DecorationInputAttachmentIndex);
    if (!variable.type) return;

    const Type type = variable.type->innermost();
    if (is_buffer && type.is_struct()) {
      reflected.min_size = sizes_.of_block(type);
      if (*type.length() > 0 && type.member(*type.length() - 1).is(spv::OpTypeRuntimeArray)) {
        reflected.element_stride = annotations_.value(type.member(*type.length() - 1), spv::DecorationArrayStride);
      }
    } else if (type.is(spv::OpTypeImage, spv::OpTypeSampledImage)) {
      const Instruction& image = (type.is(spv::OpTypeImage) ? type : type.member(0)).declaration();
      reflected.image = {.dimension = dimension_name(image.operand(kDim)),
                         .format = image_format_name(image.operand(kFormat)),
                         .sample_type = scalar_type_name(module_.type(image.operand(0))),
                         .arrayed = image.operand(kArrayed) == 1,
                         .multisampled = image.operand(kMultisampled) == 1,
                         .depth = image.operand(kDepth) == 1};
    }
  }

  static uint32_t vectors_in(Type type) {
    uint64_t count = 1;
    for (; type.is_array() || type.is(spv::OpTypeMatrix); type = type.element())
      count = std::min<uint64_t>(count * std::min<uint64_t>(type.length().value_or(0), UINT32_MAX), UINT32_MAX);
    return static_cast<uint32_t>(count);
  }

  void add_memory(ReflectedEntryPoint& reflected, std::span<const Variable> variables) {
    std::vector<Type> shared;
    for (const Variable& used : variables) {
      reflected.globals.push_back({used.id, name_of(used), storage_class_name(used.storage_class),
                                   annotations_.value(used.id, spv::DecorationLocation),
                                   annotations_.value(used.id, spv::DecorationBuiltIn),
                                   used.type ? vectors_in(*used.type) : 1});
      if (used.type && used.storage_class == spv::StorageClassWorkgroup) shared.push_back(*used.type);
      if (used.type && used.storage_class == spv::StorageClassPushConstant) {
        reflected.push_constants = push_constant_range(*used.type, reflected.stage);
      }
    }
    reflected.workgroup_memory = sizes_.of_workgroup(shared);
  }

  PushConstantRange push_constant_range(Type block, Stage stage) {
    const std::optional<uint64_t> end = sizes_.of_block(block);
    if (!end) throw BadModule("the size of its push constants cannot be worked out from their offsets and strides");
    uint64_t start = *end;
    for (Word member = 0; member < *block.length(); ++member) {
      start = std::min<uint64_t>(start, annotations_.member_value(block, member, spv::DecorationOffset).value_or(0));
    }
    start -= start % 4;
    return {start, (*end - start + 3) / 4 * 4, {stage}};
  }

  void find_constants() {
    for (const Instruction& constant : module_.section(Section::Globals)) {
      if (constant.kind() != Kind::Constant || !constant.type()) continue;
      if (const std::optional<Word> id = annotations_.value(constant.id(), spv::DecorationSpecId)) {
        specializations_.emplace_back(constant.id(), specialization_constant(constant, *id));
      }
    }
    std::ranges::sort(specializations_, {}, [](const auto& each) { return std::pair(each.second.id, each.first); });
  }

  SpecializationConstant specialization_constant(const Instruction& constant, Word id) const {
    const Type type = module_.type(constant.type());
    SpecializationConstant reflected{id, std::string(annotations_.name(constant.id())), scalar_type_name(type)};
    if (type.is_bool()) {
      reflected.default_value = defaults_[constant.id()] == 1;
    } else if (type.is_float()) {
      reflected.default_value = float_value(constant, type.width());
    } else if (type.is_signed()) {
      reflected.default_value = defaults_.as_signed(constant.id()).value_or(0);
    } else {
      // A float with an encoding of its own is given as its bits.
      reflected.default_value = type.is_int() ? defaults_[constant.id()].value_or(0) : uint64_t{constant.operand(0)};
    }
    return reflected;
  }

  void add_constants(ReflectedEntryPoint& reflected, const EntryPoint& entry, WordSpan functions) {
    Words size_ids;
    if (entry.stage() == Stage::Compute || entry.stage() == Stage::Task || entry.stage() == Stage::Mesh) {
      reflected.workgroup_size = workgroup_size(entry, functions, size_ids);
    }
    if (specializations_.empty()) return;
    const std::unordered_set<Id> used = declarations_used_by(module_, functions, std::move(size_ids));
    for (const auto& [id, constant] : specializations_) {
      module_.budget().spend(Budget::kLookUp + constant.name.size());
      if (used.contains(id)) reflected.specialization_constants.push_back(constant);
    }
  }

  std::array<WorkgroupDimension, 3> dimensions(const WorkgroupSize& workgroup) const {
    std::array<WorkgroupDimension, 3> size;
    for (Word axis = 0; axis < size.size(); ++axis) {
      const Id id = workgroup.id(axis);
      size[axis] = id ? WorkgroupDimension{defaults_[id], annotations_.value(id, spv::DecorationSpecId)}
                      : WorkgroupDimension{workgroup.fixed(axis)};
    }
    return size;
  }

  // A linked module may have a WorkgroupSize constant from each of its parts. This picks the one that agrees with the
  // entry point's execution mode. If several do, it prefers one that the entry point's code uses. If none does, the
  // execution mode is the size.
  WorkgroupSize own_size(const std::vector<WorkgroupSize>& sizes, WordSpan functions) {
    if (sizes.size() == 1) return sizes.front();
    const std::unordered_set<Id> used = declarations_used_by(module_, functions, {});
    const WorkgroupSize* mode = sizes.front().vector() ? nullptr : &sizes.front();
    const WorkgroupSize* own = mode;
    for (const WorkgroupSize& size : sizes) {
      const auto value = &WorkgroupDimension::size;
      if (mode && !std::ranges::equal(dimensions(size), dimensions(*mode), {}, value, value)) continue;
      if (used.contains(size.vector())) return size;
      own = &size;
    }
    return *own;
  }

  // Adds the constants to `ids`.
  std::optional<std::array<WorkgroupDimension, 3>> workgroup_size(const EntryPoint& entry, WordSpan functions,
                                                                  Words& ids) {
    const std::vector<WorkgroupSize> sizes = possible_workgroup_sizes(module_, entry);
    if (sizes.empty()) return std::nullopt;
    const WorkgroupSize workgroup = own_size(sizes, functions);
    for (Word axis = 0; axis < 3; ++axis) {
      if (const Id id = workgroup.id(axis)) ids.push_back(id);
    }
    return dimensions(workgroup);
  }

  Module& module_;
  bool full_;
  const Annotations& annotations_ = module_.annotations();
  CallGraph calls_{module_};
  DefaultValues defaults_{module_};
  LayoutSizes sizes_{module_, defaults_};
  std::vector<std::pair<Id, SpecializationConstant>> specializations_;
};

}  // namespace

Reflection reflect(WordSpan module, ReflectionDetail detail) {
  try {
    Module parsed(module);
    return Reflector(parsed, detail).run();
  } catch (const BadModule& fault) {
    return {fault.what()};
  }
}

Reflection reflect_bindings(Module& module) {
  const Budget budget = module.budget();
  Reflection reflection;
  try {
    reflection = Reflector(module, ReflectionDetail::Bindings).run();
  } catch (const BadModule& fault) {
    reflection.error = fault.what();
  }
  module.budget() = budget;
  return reflection;
}

}  // namespace spvguard
