// Takes the names for a site from the module's debug names and decorations.
#include "core/passes/bounds/site_names.h"

#include <string>

namespace spvguard::bounds {

uint32_t checkable_indices(const Module& module, const Step* step) {
  uint32_t count = 0;
  for (; step; step = step->previous) {
    count += module.constant_value(step->index).value_or(UINT64_MAX) >= step->container.length().value_or(0);
  }
  return count;
}

Site site_in(const Module& module, const Path& path, const Step* step) {
  const Annotations& annotations = module.annotations();
  const Instruction* variable = path.variable(module);
  const Id root = variable ? variable->id() : path.root->id();
  Site site;
  site.ordinal = step ? checkable_indices(module, step->previous) : 0;
  site.variable = annotations.name(root);
  site.set = annotations.value(root, spv::DecorationDescriptorSet);
  site.binding = annotations.value(root, spv::DecorationBinding);

  std::vector<const Step*> steps;
  path.gather_steps(steps);
  if (site.variable.empty() && !steps.empty()) site.variable = annotations.name(steps[0]->container.innermost());
  std::optional<uint32_t> byte_offset = 0;
  bool lacks_a_name = false;
  for (const Step* earlier : steps) {
    if (!step || earlier == step) break;
    if (earlier->container.is_struct()) {
      const auto member = static_cast<Word>(module.constant_value(earlier->index).value_or(0));
      const std::string_view name = annotations.member_name(earlier->container, member);
      if (!site.member.empty()) site.member += '.';
      site.member += name.empty() ? std::to_string(member) : std::string(name);
      lacks_a_name |= name.empty();
      const std::optional<Word> offset = annotations.member_value(earlier->container, member, spv::DecorationOffset);
      byte_offset = byte_offset && offset ? std::optional(*byte_offset + *offset) : std::nullopt;
    } else {
      site.member += "[]";
    }
  }
  if (lacks_a_name) site.byte_offset = byte_offset;
  return site;
}

Site site_at_end(const Module& module, const Path& path) {
  if (!path.last || path.last->container.is_vector()) return site_in(module, path, path.last);
  const Step end{path.last, path.last->container};
  return site_in(module, path, &end);
}

Origin origin_of(const Module& module, Id value) {
  constexpr int kMaxHops = 8;
  Origin origin{&module.definition(value)};
  for (int hop = 0; hop < kMaxHops; ++hop) {
    const Instruction& link = *origin.source;
    if (!link.is(spv::OpImage, spv::OpSampledImage, spv::OpCopyObject, spv::OpLoad, spv::OpAccessChain)) break;
    origin.is_chosen |=
        link.is(spv::OpAccessChain) && (link.operand_count() != 2 || !module.constant_value(link.operand(1)));
    origin.source = &module.definition(link.operand(0));
  }
  return origin;
}

Site site_of_value(const Module& module, Id value) {
  return site_in(module, Path{origin_of(module, value).source}, nullptr);
}

}  // namespace spvguard::bounds
