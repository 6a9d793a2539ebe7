// Works out whether new settings change a module. Most fixes change few, and rewriting is far cheaper than compiling.
#include "layer/live/live_shader.h"

#include <spvguard/rewrite.h>

#include "layer/digest.h"
#include "layer/os/file_system.h"
#include "layer/os/text.h"
#include "layer/settings/replacements.h"

namespace spvguard::layer {
namespace {

std::string stamp_in(const std::string& folder, const Identity& identity) {
  const std::string file = settings::find_replacement(folder, identity);
  return file.empty() ? file : stamp_of(file);
}

LiveShader::Effect effect_of_fixes(WordSpan code, const Options& chosen, FeatureSet features) {
  Options options;
  options.bounds = Policies{Policy::Off};
  options.atomics = false;
  options.fixes = chosen.fixes;
  options.features = features;
  options.descriptor_indexing = true;
  options.loop_limit = chosen.loop_limit;
  options.loop_limit_per_invocation = chosen.loop_limit_per_invocation;
  options.tess_factor_limit = chosen.tess_factor_limit;
  const Rewritten result = rewrite(code, options);
  // A rebuild is what tells the user of an error.
  LiveShader::Effect effect{result.changed() ? hash_words(result.words) : uint64_t{!result.ok()}};
  for (const FixOutcome& outcome : result.summary.fixes) {
    if (outcome.changes != 0) effect.changed_by.push_back(outcome.fix);
  }
  return effect;
}

}  // namespace

LiveShader::LiveShader(const Device& device, Identity own_identity, WordSpan words, std::string replacement)
    : identity(std::move(own_identity)),
      code(words.begin(), words.end()),
      device_(device),
      first_replacement_(std::move(replacement)) {}

std::string LiveShader::replacement_stamp(const settings::Settings& settings, const Identity& identity) {
  return stamp_in(settings.for_shader(identity).replace_dir, identity);
}

LiveShader::Effect LiveShader::effect_of(const settings::Settings& settings) {
  const settings::ShaderSettings chosen = settings.for_shader(identity);
  return effect_of(chosen, stamp_in(chosen.replace_dir, identity));
}

uint64_t LiveShader::first_key() { return effect_of(device_.settings.for_shader(identity), first_replacement_).key; }

LiveShader::Effect LiveShader::effect_of(settings::ShaderSettings chosen, const std::string& replacement) {
  if (!chosen.selected) return {};
  Options& options = chosen.options;
  const bool is_unoptimized = LayerFixes::take_from(options.fixes).no_optimization;
  const std::string fixes = join(options.fixes, ",") + ' ' + std::to_string(options.loop_limit) + ' ' +
                            std::to_string(options.tess_factor_limit) +
                            (options.loop_limit_per_invocation ? " all" : "");
  Effect effect;
  if (!replacement.empty()) {
    effect = {std::hash<std::string>{}(replacement + fixes), options.fixes};
  } else if (!options.fixes.empty()) {
    const std::lock_guard lock(mutex_);
    if (!effects_of_fixes_.contains(fixes))
      effects_of_fixes_.emplace(fixes, effect_of_fixes(code, options, device_.features.for_shaders));
    effect = effects_of_fixes_.at(fixes);
  }
  for (size_t memory = 0; memory < chosen.has_own_policy.size(); ++memory) {
    const Policy policy = options.bounds[static_cast<MemoryClass>(memory)];
    effect.key = mix(mix(effect.key, static_cast<uint64_t>(policy)), chosen.has_own_policy.at(memory));
  }
  for (const bool flag : {options.atomics, options.highlight, is_unoptimized}) effect.key = mix(effect.key, flag);
  effect.key = mix(effect.key, chosen.subgroup_size);
  return effect;
}

LayerFixes LiveShader::fixes_under(const settings::Settings& settings) const {
  settings::ShaderSettings chosen = settings.for_shader(identity);
  LayerFixes fixes = chosen.selected ? LayerFixes::take_from(chosen.options.fixes) : LayerFixes{};
  fixes.hidden = chosen.hidden;
  return fixes;
}

std::shared_ptr<LiveShader> LiveShaders::of(const Device& device, const void* code, size_t size) {
  const WordSpan words{static_cast<const Word*>(code), code != nullptr ? size / sizeof(Word) : 0};
  const Identity identity = identify(words);
  const std::string replacement = LiveShader::replacement_stamp(device.settings, identity);
  const std::lock_guard lock(mutex_);
  if (known_.size() >= next_sweep_) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * known_.size() + 16;
  }
  std::weak_ptr<LiveShader>& known = known_[{identity.hash, replacement}];
  std::shared_ptr<LiveShader> shader = known.lock();
  if (!shader) known = shader = std::make_shared<LiveShader>(device, identity, words, replacement);
  return shader;
}

std::vector<std::shared_ptr<LiveShader>> LiveShaders::all() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<LiveShader>> shaders;
  for (const auto& [key, known] : known_) {
    if (auto shader = known.lock()) shaders.push_back(std::move(shader));
  }
  return shaders;
}

}  // namespace spvguard::layer
