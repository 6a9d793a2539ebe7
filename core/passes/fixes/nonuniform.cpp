// Marks every descriptor that a run-time index chooses as NonUniform.
//
//     texture(t[i], uv)    becomes    texture(t[nonuniformEXT(i)], uv)
//
// The decoration goes on the index, and on each pointer, image and sampled image between it and the access.
#include <algorithm>
#include <ranges>

#include "core/analysis/call_graph.h"
#include "core/ir/operands.h"
#include "core/passes/context.h"

namespace spvguard::fixes {
namespace {

struct Requirement {
  Feature feature;
  Word capability;
};

#define SPVGUARD_REQUIREMENT(kind) \
  Requirement { Feature::kind##ArrayNonUniformIndexing, spv::Capability##kind##ArrayNonUniformIndexing }

Requirement requirement_of_image(const Instruction& image) {
  constexpr size_t kDim = 1, kSampled = 5;
  const bool is_storage = image.operand(kSampled) == 2;
  switch (image.operand(kDim)) {
    case spv::DimSubpassData: return SPVGUARD_REQUIREMENT(InputAttachment);
    case spv::DimBuffer:
      return is_storage ? SPVGUARD_REQUIREMENT(StorageTexelBuffer) : SPVGUARD_REQUIREMENT(UniformTexelBuffer);
    default: return is_storage ? SPVGUARD_REQUIREMENT(StorageImage) : SPVGUARD_REQUIREMENT(SampledImage);
  }
}

// Nothing if an array of this type is not one of descriptors. Acceleration structures need no marking.
std::optional<Requirement> requirement_of(Word storage_class, Type element) {
  if (element.is(spv::OpTypeSampler)) return SPVGUARD_REQUIREMENT(SampledImage);
  if (element.is(spv::OpTypeSampledImage)) return requirement_of_image(element.element().declaration());
  if (element.is(spv::OpTypeImage)) return requirement_of_image(element.declaration());
  if (!element.is_block()) return std::nullopt;
  if (element.is_storage_buffer_in(storage_class)) return SPVGUARD_REQUIREMENT(StorageBuffer);
  if (storage_class != spv::StorageClassUniform) return std::nullopt;
  return SPVGUARD_REQUIREMENT(UniformBuffer);
}

#undef SPVGUARD_REQUIREMENT

class NonUniformMarker {
 public:
  explicit NonUniformMarker(PassContext& context)
      : context_(context), module_(context.module), varies_(module_.id_bound()) {}

  // Callers come first, so that a parameter is known to vary by the time its function is walked.
  void run() {
    const CallGraph graph(module_);
    for (const Id function : graph.callees_first() | std::views::reverse) {
      for (const Instruction& instruction : module_.function(function).body()) visit(instruction);
    }
  }

 private:
  bool varies(Id id) const { return id < varies_.size() && varies_[id]; }

  void visit(const Instruction& instruction) {
    if (instruction.is(spv::OpAccessChain, spv::OpInBoundsAccessChain)) {
      const Type base = module_.type_of(instruction.operand(0));
      if (base.is(spv::OpTypePointer)) choose_descriptor(instruction, base.pointee(), instruction.operands(1));
    } else if (instruction.is(newer::OpUntypedAccessChainKHR, newer::OpUntypedInBoundsAccessChainKHR)) {
      choose_descriptor(instruction, module_.type(instruction.operand(0)), instruction.operands(2));
    } else if (instruction.is(spv::OpFunctionCall)) {
      return pass_arguments(instruction);
    }
    if (!instruction.type() || !has_known_operands(module_, instruction) || !holds_descriptor(instruction)) return;
    for_each_id_operand(module_, instruction, [&](size_t operand) {
      if (varies(instruction.operand(operand))) mark(instruction.id());
    });
  }

  // What is loaded from a buffer is plain data, even if it is a device address.
  bool holds_descriptor(const Instruction& instruction) const {
    const Type type = module_.type(instruction.type());
    if (type.is_pointer()) return !instruction.is(spv::OpLoad);
    return type.innermost().is(spv::OpTypeImage, spv::OpTypeSampler, spv::OpTypeSampledImage);
  }

  void choose_descriptor(const Instruction& chain, Type array, WordSpan indices) {
    if (!array.is_array()) return;
    const std::optional<Requirement> requirement =
        requirement_of(module_.type(chain.type()).storage_class(), array.innermost());
    for (size_t level = 0; requirement && array.is_array() && level < indices.size();
         ++level, array = array.element()) {
      if (module_.definition(indices[level]).kind() == Kind::Constant) continue;
      const bool was_marked = module_.annotations().has(chain.id(), spv::DecorationNonUniform);
      if (!was_marked && !require(*requirement)) return;
      if (!was_marked) module_.annotations().add(indices[level], spv::DecorationNonUniform);
      mark(chain.id());
    }
  }

  bool require(Requirement requirement) {
    if (!module_.has_capability(requirement.capability) && !context_.use_feature(requirement.feature)) {
      context_.skip("the device lacks " + std::string(name(requirement.feature)));
      return false;
    }
    module_.require_extension("SPV_EXT_descriptor_indexing", spirv_version(1, 5));
    module_.require_capability(spv::CapabilityShaderNonUniform);
    module_.require_capability(requirement.capability);
    return true;
  }

  void pass_arguments(const Instruction& call) {
    const WordSpan arguments = call.operands(1);
    if (std::ranges::none_of(arguments, [&](Id argument) { return varies(argument); })) return;
    const std::vector<Instruction*> parameters = module_.function(call.operand(0)).parameters();
    for (size_t index = 0; index < std::min(parameters.size(), arguments.size()); ++index) {
      if (varies(arguments[index])) mark(parameters[index]->id());
    }
  }

  void mark(Id id) {
    varies_[id] = true;
    if (module_.annotations().has(id, spv::DecorationNonUniform)) return;
    module_.annotations().add(id, spv::DecorationNonUniform);
    context_.count_changes();
  }

  PassContext& context_;
  Module& module_;
  std::vector<bool> varies_;  // By id: pointers and handles that come from a descriptor chosen at run time.
};

}  // namespace

void fix_nonuniform(PassContext& context) { NonUniformMarker(context).run(); }

}  // namespace spvguard::fixes
