// A shader's variable gets what the last `bind` gave it, or else what has its name, or else what has its binding.
#include "cli/test/format/bindings.h"

#include <algorithm>
#include <ranges>

#include "cli/test/format/case_reader.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

std::string_view name_of(ResourceKind kind) { return kResourceKindNames[static_cast<size_t>(kind)]; }

bool can_serve(const Resource& resource, ResourceKind kind) {
  const Resource wanted{kind};
  if (wanted.is_texel_buffer()) return resource.is_buffer() && resource.format.vulkan != VK_FORMAT_UNDEFINED;
  if (resource.is_inline || (!wanted.is_buffer() && !wanted.is_image())) return resource.kind == kind;
  const bool holds_depth = resource.format.name == "d32f";
  if (wanted.is_target()) return resource.is_image() && holds_depth == (kind == ResourceKind::DepthTarget);
  return wanted.is_image() ? resource.is_image() : resource.is_buffer();
}

void check_image(const Directive& command, const NeededBinding& needed, const Resource& resource) {
  if (!needed.image || resource.null) return;
  const Format& format = resource.format;
  const bool holds_floats = format.normalized || is_float(format.component);
  if (holds_floats != needed.image->sample_type.starts_with("float")) {
    command.fail("the shader's " + needed.text() + " holds " + needed.image->sample_type + ", and '" + resource.name +
                 "' has the format " + std::string(format.name));
  }
  const std::string dimension = needed.image->dimension + (needed.image->arrayed ? "_array" : "");
  if (resource.is_image() && dimension != kViewTypeNames.at(resource.view_type))
    command.fail("the shader's " + needed.text() + " needs dim=" + dimension + " on '" + resource.name + "'");
}

}  // namespace

Bind::Bind(Directive own_directive, const Job& job) : directive(std::move(own_directive)) {
  do {
    resources.push_back(resource_named(directive, job, directive.take_word("the name of a resource")));
  } while (directive.has_words());
  variable = directive.take_option("to").value_or("");
  set = directive.take_number("set").value_or(0);
  binding = directive.take_number("binding");
  location = directive.take_number("location");
  if (const auto name = location ? directive.take_option("format") : std::nullopt)
    format = format_named(directive, *name);
  if (int{!variable.empty()} + int{binding.has_value()} + int{location.has_value()} != 1)
    directive.fail("'bind' needs one of to=VARIABLE, binding=N and location=N");
  directive.finish();
}

Resource& StepBinder::add(const std::string& name, ResourceKind kind) {
  return add(resource_named(command_, job_, name), kind);
}

Resource& StepBinder::add(size_t resource, ResourceKind kind) {
  const Resource& whole = job_.resources[resource];
  if (!can_serve(whole, kind) || (whole.null && !Resource{kind}.has_descriptor()))
    command_.fail("the " + std::string(name_of(whole.kind)) + " '" + whole.name + "' cannot serve as a " +
                  std::string(name_of(kind)));
  step_.sources.push_back(resource);
  Resource& view = step_.job.resources.emplace_back(whole.without_contents());
  view.kind = kind;
  return view;
}

std::vector<size_t> StepBinder::resources_for(const NeededBinding& needed) {
  for (Bind& bind : binds_ | std::views::reverse) {
    const bool is_here = bind.variable.empty() ? bind.set == needed.set && bind.binding == needed.binding
                                               : needed.is_called(bind.variable);
    bind.is_used |= is_here;
    if (is_here) return bind.resources;
  }
  std::vector<size_t> placed, named;
  for (size_t i = 0; i < job_.resources.size(); ++i) {
    const Resource& one = job_.resources[i];
    const bool is_placed = one.has_descriptor() && one.set != kNoSet;
    if (is_placed && one.set == needed.set && one.binding == needed.binding) placed.push_back(i);
    if (!is_placed && needed.is_called(one.name)) named.push_back(i);
  }
  // Another pipeline may have something else at this binding, so a name that fits counts for more.
  return named.empty() ? placed : named;
}

void StepBinder::bind_descriptor(const NeededBinding& needed, std::vector<BoundBlock>& blocks) {
  const bool is_structure = needed.type == DescriptorType::AccelerationStructure;
  if (needed.type > DescriptorType::StorageBuffer && !is_structure)
    command_.fail("a test cannot give the shader's " + needed.text());
  const std::vector<size_t> resources = resources_for(needed);
  if (resources.empty())
    command_.fail("nothing is bound to the shader's " + needed.text() +
                  "; give a resource that name or that binding, or use 'bind'");
  if (!needed.runtime_array && !needed.specialized_count && resources.size() != needed.count) {
    command_.fail("the shader's " + needed.text() + " takes " + std::to_string(needed.count) + ", and " +
                  std::to_string(resources.size()) + " would be bound; 'bind' chooses");
  }
  for (const size_t resource : resources) {
    Resource& view =
        add(resource, is_structure ? ResourceKind::AccelerationStructure : static_cast<ResourceKind>(needed.type));
    view.set = needed.set;
    view.binding = needed.binding;
    check_image(command_, needed, view);
    if (needed.block) blocks.push_back({resource, &needed});
  }
}

void StepBinder::bind_vertices(uint32_t location) {
  for (Bind& bind : binds_ | std::views::reverse) {
    if (bind.location != location) continue;
    bind.is_used = true;
    Resource& view = add(bind.resources.front(), ResourceKind::VertexBuffer);
    view.location = location;
    view.format = bind.format.value_or(view.format);
    if (view.format.vulkan == VK_FORMAT_UNDEFINED || view.format.is_packed())
      bind.directive.fail("these vertices need a format= that is not packed");
    return;
  }
  const auto is_here = [&](const Resource& one) {
    return one.kind == ResourceKind::VertexBuffer && one.location == location;
  };
  if (std::ranges::count_if(job_.resources, is_here) != 1)
    command_.fail("the vertex shader needs one vertex_buffer with location=" + std::to_string(location) +
                  ", or a 'bind' to it");
  add(std::ranges::find_if(job_.resources, is_here)->name, ResourceKind::VertexBuffer);
}

void StepBinder::bind_targets() {
  const std::vector<size_t> read = step_.sources;
  const std::optional<std::string> given = command_.take_option("targets");
  std::vector<size_t> targets;
  for (const std::string& name : split(given.value_or(""), ","))
    targets.push_back(resource_named(command_, job_, name));
  for (size_t i = 0; !given && i < job_.resources.size(); ++i) {
    if (job_.resources[i].is_target() && std::ranges::count(read, i) == 0) targets.push_back(i);
  }
  size_t depth_targets = 0;
  for (const size_t target : targets) {
    const Resource &image = job_.resources[target], &first = job_.resources[targets.front()];
    const bool holds_depth = image.format.name == "d32f";
    if (std::ranges::count(step_.sources, target) != 0)
      command_.fail("'" + image.name + "' is a target of a draw that also has it bound");
    add(target, holds_depth ? ResourceKind::DepthTarget : ResourceKind::ColorTarget);
    if (image.view_type != VK_IMAGE_VIEW_TYPE_2D || image.view_levels != 1 || image.samples != 1)
      command_.fail("'" + image.name + "' cannot be a target: it is not 2d with one level and one sample");
    if (image.extent.width != first.extent.width || image.extent.height != first.extent.height)
      command_.fail("'" + image.name + "' and '" + first.name + "' differ in size; choose with targets=");
    if (holds_depth && ++depth_targets > 1) command_.fail("a draw has only one depth target; choose with targets=");
  }
}

std::vector<BoundBlock> StepBinder::bind_all() {
  std::vector<BoundBlock> blocks;
  for (const NeededBinding& needed : interface_.bindings) bind_descriptor(needed, blocks);
  for (const uint32_t location : interface_.vertex_inputs) bind_vertices(location);
  if (step_.job.draws()) bind_targets();
  if (const auto name = step_.job.kind == PipelineKind::Vertices ? command_.take_option("indices") : std::nullopt) {
    Resource& view = add(*name, ResourceKind::IndexBuffer);
    if (view.format.name != "r16ui") view.format = format_named(command_, "r32ui");
  }
  return blocks;
}

}  // namespace spvguard::runner
