// The validator takes a module's word for what the device has. Here the output may ask only for what the input asked
// for, or the options grant.
#include <set>

#include "tests/support/checker/capabilities.h"
#include "tests/support/checker/comparison.h"

namespace spvguard::test::checker {
namespace {

constexpr Word kSpirv13 = 0x10300, kSpirv15 = 0x10500;

const std::map<Word, Feature> kNonUniformIndexing{
    {spv::CapabilityUniformBufferArrayNonUniformIndexing, Feature::UniformBufferArrayNonUniformIndexing},
    {spv::CapabilitySampledImageArrayNonUniformIndexing, Feature::SampledImageArrayNonUniformIndexing},
    {spv::CapabilityStorageBufferArrayNonUniformIndexing, Feature::StorageBufferArrayNonUniformIndexing},
    {spv::CapabilityStorageImageArrayNonUniformIndexing, Feature::StorageImageArrayNonUniformIndexing},
    {spv::CapabilityInputAttachmentArrayNonUniformIndexing, Feature::InputAttachmentArrayNonUniformIndexing},
    {spv::CapabilityUniformTexelBufferArrayNonUniformIndexing, Feature::UniformTexelBufferArrayNonUniformIndexing},
    {spv::CapabilityStorageTexelBufferArrayNonUniformIndexing, Feature::StorageTexelBufferArrayNonUniformIndexing}};

// The feature that an atomic needs, unless it is on a 32-bit integer or has a capability of its own.
std::optional<Feature> feature_of(const ParsedModule& module, const Instruction& atomic) {
  if (!atomic.is_between(spv::OpAtomicLoad, spv::OpAtomicXor)) return std::nullopt;
  const Instruction& type = atomic.type ? module[atomic.type] : module.type_of(atomic.operand(3));
  const std::optional<Word> storage = module.storage_class(atomic.operand(0));
  if (storage == spv::StorageClassImage) return std::nullopt;
  const bool shared = storage == spv::StorageClassWorkgroup;
  const Word width = type.operand(0);
  if (type.is(spv::OpTypeInt)) {
    return width != 64 ? std::nullopt
                       : std::optional(shared ? Feature::SharedInt64Atomics : Feature::BufferInt64Atomics);
  }
  if (width == 16) return shared ? Feature::SharedFloat16Atomics : Feature::BufferFloat16Atomics;
  if (width == 32) return shared ? Feature::SharedFloat32Atomics : Feature::BufferFloat32Atomics;
  return shared ? Feature::SharedFloat64Atomics : Feature::BufferFloat64Atomics;
}

bool has_workgroups(Word stage) {
  return stage == spv::ExecutionModelGLCompute || stage == spv::ExecutionModelTaskNV ||
         stage == spv::ExecutionModelMeshNV || stage == spv::ExecutionModelTaskEXT ||
         stage == spv::ExecutionModelMeshEXT;
}

// Instructions that a stage may have only on some devices, or not at all.
enum class Group : uint8_t { Derivatives, FragmentOnly, Barriers, Subgroups };

std::optional<Group> group_of(const Instruction& made) {
  if (made.is_between(spv::OpDPdx, spv::OpFwidthCoarse) ||
      made.is(spv::OpImageSampleImplicitLod, spv::OpImageSampleDrefImplicitLod, spv::OpImageSampleProjImplicitLod,
              spv::OpImageSampleProjDrefImplicitLod, spv::OpImageSparseSampleImplicitLod,
              spv::OpImageSparseSampleDrefImplicitLod, spv::OpImageQueryLod)) {
    return Group::Derivatives;
  }
  if (made.is(spv::OpKill, spv::OpTerminateInvocation, spv::OpDemoteToHelperInvocation, spv::OpIsHelperInvocationEXT)) {
    return Group::FragmentOnly;
  }
  if (made.is(spv::OpControlBarrier)) return Group::Barriers;
  if (made.is_between(spv::OpGroupNonUniformElect, spv::OpGroupNonUniformQuadSwap)) return Group::Subgroups;
  return std::nullopt;
}

// What one entry point does, with the functions that it calls.
// Vulkan gives these inputs to every shader of the stage.
bool names_an_invocation(Word built_in, Word stage) {
  const bool is_tessellation_control_or_geometry =
      stage == spv::ExecutionModelTessellationControl || stage == spv::ExecutionModelGeometry;
  switch (built_in) {
    case spv::BuiltInVertexIndex:
    case spv::BuiltInInstanceIndex: return stage == spv::ExecutionModelVertex;
    case spv::BuiltInInvocationId: return is_tessellation_control_or_geometry;
    case spv::BuiltInPrimitiveId:
      return is_tessellation_control_or_geometry || stage == spv::ExecutionModelTessellationEvaluation;
    case spv::BuiltInFragCoord: return stage == spv::ExecutionModelFragment;
    case spv::BuiltInGlobalInvocationId: return has_workgroups(stage);
    case spv::BuiltInLaunchIdKHR:
      return stage >= spv::ExecutionModelRayGenerationKHR && stage <= spv::ExecutionModelCallableKHR;
    default: return false;
  }
}

struct StageUse {
  std::map<Group, const Instruction*> groups;
  std::set<Word> built_ins;
  bool may_write_memory = false;  // Before the rasterizer and in a fragment shader, that takes a device feature.

  StageUse(const ParsedModule& module, const Instruction& entry_point) {
    std::map<Id, std::vector<const Instruction*>> bodies;
    for (const Instruction& made : module.instructions()) {
      if (made.function && !made.is_debug) bodies[made.function].push_back(&made);
    }
    std::set<Id> seen;
    for (std::vector<const Instruction*> pending{&entry_point}; !pending.empty();) {
      const Instruction& user = *pending.back();
      pending.pop_back();
      if (const auto group = group_of(user)) groups.emplace(*group, &user);
      const bool writes = user.is(spv::OpStore, spv::OpCopyMemory) || (user.is_atomic() && !user.is(spv::OpAtomicLoad));
      may_write_memory |= writes && module.storage_class(user.operand(0)) == spv::StorageClassPhysicalStorageBuffer;
      for (const size_t place : user.ids) {
        const Instruction& used = module[user.operand(place)];
        if (!used.is(spv::OpFunction, spv::OpVariable) || !seen.insert(used.id).second) continue;
        pending.insert(pending.end(), bodies[used.id].begin(), bodies[used.id].end());
        if (used.is(spv::OpVariable)) note_variable(module, used);
      }
    }
  }

  void note_variable(const ParsedModule& module, const Instruction& variable) {
    if (const auto built_in = module.decoration(variable.id, spv::DecorationBuiltIn)) built_ins.insert(*built_in);
    const Instruction& type = module.innermost(module.pointee(variable.type));
    bool is_writable = type.is(spv::OpTypeImage) && type.operand(5) == 2 && type.operand(1) != spv::DimSubpassData;
    const bool is_storage_buffer =
        variable.operand(0) == spv::StorageClassStorageBuffer || module.has(type.id, spv::DecorationBufferBlock);
    for (Word member = 0; type.is(spv::OpTypeStruct) && member < type.operands.size(); ++member) {
      if (const auto built_in = module.decoration(type.id, spv::DecorationBuiltIn, member)) built_ins.insert(*built_in);
      is_writable |= is_storage_buffer && !module.has(type.id, spv::DecorationNonWritable, member);
    }
    may_write_memory |= is_writable && !module.has(variable.id, spv::DecorationNonWritable);
  }
};

class RequirementComparer {
 public:
  explicit RequirementComparer(Comparison& comparison)
      : comparison_(comparison), input_(comparison.input), output_(comparison.output), options_(comparison.options) {}

  void run() {
    if (output_.version() > std::max(input_.version(), sanitizes() ? kSpirv13 : 0))
      comparison_.report("version", "the output is a newer SPIR-V");
    for (const Instruction& made : output_.instructions()) {
      if (made.is(spv::OpCapability) && !may_declare(made.operand(0))) {
        comparison_.report("capability", "nothing grants " + capability_name(made.operand(0)));
      } else if (made.is(spv::OpExtension, spv::OpExtInstImport) && !may_extend(made)) {
        comparison_.report("extension", "nothing grants " + made.text_at(0));
      } else if (made.is(spv::OpMemoryModel)) {
        compare_memory_model(made);
      } else if (made.is(spv::OpEntryPoint)) {
        compare_stage(made);
      }
    }
    compare_features();
  }

 private:
  const Instruction* find_in_input(const auto& matches) const {
    const auto found = std::ranges::find_if(input_.instructions(), matches);
    return found == input_.instructions().end() ? nullptr : &*found;
  }

  bool reports() const { return options_.allocate_slots != nullptr; }
  bool has_heartbeat() const { return options_.sanitizer.heartbeat != 0; }
  bool has_addresses() const { return reports() || has_heartbeat() || options_.state_block != 0; }
  bool sanitizes() const { return reports() && options_.sanitizer.reports() && options_.sanitizer.ballot_stages != 0; }

  bool is_granted(Word capability) const {
    const FeatureSet granted = comparison_.granted;
    switch (capability) {
      case spv::CapabilityImageQuery: return true;  // Every Vulkan device has it.
      case spv::CapabilityPhysicalStorageBufferAddresses: return has_addresses();
      case spv::CapabilityGroupNonUniform:
      case spv::CapabilityGroupNonUniformBallot:
        return sanitizes() || (options_.array_length_ignores_non_uniform && input_.version() >= kSpirv13);
      case spv::CapabilityGroupNonUniformArithmetic: return sanitizes() && options_.sanitizer.subgroup_arithmetic;
      case spv::CapabilityInt64: return granted.has(Feature::Int64);
      case spv::CapabilityInt64Atomics:
        return granted.has(Feature::BufferInt64Atomics) || granted.has(Feature::SharedInt64Atomics);
      case spv::CapabilityDemoteToHelperInvocation: return granted.has(Feature::DemoteToHelperInvocation);
      case spv::CapabilityShaderNonUniform:
        return options_.descriptor_indexing || input_.version() >= kSpirv15 ||
               std::ranges::any_of(kNonUniformIndexing, [&](const auto& each) { return granted.has(each.second); });
      default: return kNonUniformIndexing.contains(capability) && granted.has(kNonUniformIndexing.at(capability));
    }
  }

  bool may_declare(Word capability) const {
    return input_.declares(capability) || is_granted(capability) || find_in_input([&](const Instruction& was) {
             return was.is(spv::OpCapability) && implies(was.operand(0), capability);
           });
  }

  bool may_extend(const Instruction& made) const {
    if (find_in_input([&](const Instruction& was) { return was.op == made.op && was.operands == made.operands; })) {
      return true;
    }
    const std::string name = made.text_at(0);
    if (name == "SPV_KHR_physical_storage_buffer") return has_addresses();
    if (name == "SPV_EXT_descriptor_indexing") return may_declare(spv::CapabilityShaderNonUniform);
    if (name == "SPV_EXT_demote_to_helper_invocation") return may_declare(spv::CapabilityDemoteToHelperInvocation);
    return name == "GLSL.std.450";
  }

  void compare_memory_model(const Instruction& model) {
    const Instruction* was = find_in_input([](const Instruction& each) { return each.is(spv::OpMemoryModel); });
    if (!was || was->operand(1) != model.operand(1)) comparison_.report("coherent", "the memory model changed");
  }

  void compare_features() {
    FeatureSet had = comparison_.granted;
    if ((had.bits() & ~options_.features.bits()) != 0) {
      comparison_.report("feature", "the summary names a feature that the device lacks");
    }
    for (const Instruction& was : input_.instructions()) {
      if (const auto feature = feature_of(input_, was)) had.add(*feature);
    }
    for (const Instruction& made : output_.instructions()) {
      const std::optional<Feature> feature = feature_of(output_, made);
      if (!feature || had.has(*feature)) continue;
      comparison_.report("feature", "`" + made.describe() + "` needs " + std::string(name(*feature)));
      had.add(*feature);
    }
  }

  bool stage_may_gain(Word stage, Group group) const {
    switch (group) {
      case Group::Barriers:
        return has_workgroups(stage) ||
               (stage == spv::ExecutionModelTessellationControl && comparison_.has_fix("zero_outputs"));
      case Group::Subgroups: return is_granted(spv::CapabilityGroupNonUniform);
      default: return stage == spv::ExecutionModelFragment;
    }
  }

  void compare_stage(const Instruction& entry_point) {
    const Word stage = entry_point.operand(0);
    const std::string name = "entry point " + entry_point.text_at(2);
    const Instruction* original = find_in_input([&](const Instruction& was) {
      return was.is(spv::OpEntryPoint) && was.operand(0) == stage && was.text_at(2) == entry_point.text_at(2);
    });
    if (!original) return comparison_.report("stage", name + " is new");
    const StageUse was(input_, *original), is(output_, entry_point);

    for (const auto& [group, example] : is.groups) {
      if (was.groups.contains(group) || stage_may_gain(stage, group)) continue;
      comparison_.report("stage", name + " may not have `" + example->describe() + "`");
    }
    for (const Word built_in : is.built_ins) {
      const bool is_free = (built_in == spv::BuiltInLocalInvocationIndex && has_workgroups(stage)) ||
                           (built_in == spv::BuiltInInvocationId && stage == spv::ExecutionModelTessellationControl &&
                            comparison_.has_fix("zero_outputs")) ||
                           (built_in == spv::BuiltInHelperInvocation && stage == spv::ExecutionModelFragment);
      if (reports() && options_.state_block != 0 && names_an_invocation(built_in, stage)) continue;
      const bool numbers_subgroups = built_in == spv::BuiltInSubgroupId || built_in == spv::BuiltInSubgroupSize ||
                                     built_in == spv::BuiltInSubgroupLocalInvocationId;
      if (sanitizes() && numbers_subgroups && has_workgroups(stage)) continue;
      if (has_heartbeat() && built_in == spv::BuiltInWorkgroupId && has_workgroups(stage)) continue;
      if (is_free || was.built_ins.contains(built_in)) continue;
      comparison_.report("built_in", name + " may not have the built-in " + std::to_string(built_in));
    }
    if (is.may_write_memory && !was.may_write_memory && stage <= spv::ExecutionModelFragment && !reports() &&
        !has_heartbeat()) {
      comparison_.report("stage", name + " now needs stores and atomics");
    }
  }

  Comparison& comparison_;
  const ParsedModule &input_, &output_;
  const Options& options_;
};

}  // namespace

void compare_requirements(Comparison& comparison) { RequirementComparer(comparison).run(); }

}  // namespace spvguard::test::checker
