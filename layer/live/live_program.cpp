// Builds a version from the Recipe, and makes it the one to bind.
#include "layer/live/live_program.h"

#include <algorithm>

#include "layer/digest.h"
#include "layer/results.h"
#include "layer/routes/shader.h"

namespace spvguard::layer {

LiveObjects::LiveObjects(const Device& owner) : device(owner), next{owner.next.handle, find_beneath_live} {}

void LiveProgram::gather_shaders() {
  set_->shaders = recipe_.shaders;
  for (const auto& library : recipe_.libraries)
    set_->shaders.insert(set_->shaders.end(), library->set_->shaders.begin(), library->set_->shaders.end());
}

LiveProgram::~LiveProgram() {
  for (const auto& [key, version] : versions_) destroy(version.handle);
  destroy(own_);
}

void LiveProgram::destroy(uint64_t handle) const {
  const DeviceDispatch& next = objects_.next;
  if (handle == 0) return;
  if (recipe_.is_shader_object())
    return next.DestroyShaderEXT(next.handle, std::bit_cast<VkShaderEXT>(handle), nullptr);
  next.DestroyPipeline(next.handle, std::bit_cast<VkPipeline>(handle), nullptr);
}

FixedPrograms::Map& LiveProgram::fixed_map() const {
  return recipe_.is_shader_object() ? objects_.device.fixed->shader_objects : objects_.device.fixed->pipelines;
}

void LiveProgram::adopt(uint64_t handle) noexcept {
  current_ = own_ = handle;
  if (const auto first = fixed_map().find(handle)) fixes_ = *first;
}

uint64_t LiveProgram::version_for(const Generation& generation, Outcome& outcome) {
  uint64_t key = 0;
  std::vector<const LiveShader*> changed;
  for (const auto& shader : set_->shaders) {
    const uint64_t own = shader->effect_of(generation.settings).key;
    if (own != shader->first_key()) changed.push_back(shader.get());
    key = mix(key, own);
  }
  if (changed.empty()) return own_;
  const std::lock_guard lock(build_mutex_);
  const auto [known, is_new] = versions_.try_emplace(key);
  Version& version = known->second;
  if (is_new || version.handle == 0) version = build(generation, changed);
  outcome.failures.insert(version.outcome.failures.begin(), version.outcome.failures.end());
  outcome.notes.insert(version.outcome.notes.begin(), version.outcome.notes.end());
  return version.handle;
}

LiveProgram::Version LiveProgram::build(const Generation& generation, const std::vector<const LiveShader*>& changed) {
  Version version;
  std::set<std::string>& failures = version.outcome.failures;
  const std::string label = Shader{.identity = changed.front()->identity}.label();
  if (!recipe_.obstacle.empty()) failures.insert(label + " cannot change in a running program: " + recipe_.obstacle);
  std::vector<uint64_t> linked;
  for (const auto& library : recipe_.libraries) {
    if (failures.empty()) linked.push_back(library->version_for(generation, version.outcome));
  }
  if (!failures.empty()) return version;

  Rebuild rebuild(generation.settings);
  const VkResult result = recipe_.create(objects_.next, linked, version.handle);
  version.outcome.notes.merge(rebuild.notes);
  // The other shaders had the same trouble in the application's own object.
  for (const LiveShader* shader : changed) {
    if (const auto found = rebuild.failures.find(shader->identity.hash); found != rebuild.failures.end())
      failures.insert(found->second);
  }
  if (result != VK_SUCCESS && failures.empty()) failures.insert(label + ": the driver gave " + result_name(result));
  if (!failures.empty()) destroy(std::exchange(version.handle, 0));
  return version;
}

bool LiveProgram::publish(const Generation& generation, uint64_t version) {
  const std::lock_guard lock(publish_mutex_);
  if (published_ > generation.number) return false;
  published_ = generation.number;
  if (version == 0 || version == current_) return false;
  fixed_map().assign(version, std::make_shared<const LayerFixes>(fixes_));
  current_ = version;
  ++set_->changes;
  return true;
}

bool LiveProgram::publish_fixes(const Generation& generation) {
  LayerFixes wanted;
  for (const auto& shader : set_->shaders) wanted.add(shader->fixes_under(generation.settings));
  const std::lock_guard lock(publish_mutex_);
  if (set_->shaders.empty() || fixes_published_ > generation.number) return false;
  fixes_published_ = generation.number;
  if (wanted == fixes_) return false;
  fixed_map().assign(current_, std::make_shared<const LayerFixes>(wanted));
  fixes_ = wanted;
  ++set_->changes;
  return true;
}

LayerFixes LiveProgram::fixes() const {
  const std::lock_guard lock(publish_mutex_);
  return fixes_;
}

}  // namespace spvguard::layer
