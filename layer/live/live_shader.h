// An application's module, kept so that it can be rewritten again under other settings.
#pragma once

#include <map>
#include <mutex>

#include "layer/fixes/layer_fixes.h"

namespace spvguard::layer {

class LiveShader {
 public:
  // What some settings do to it.
  struct Effect {
    uint64_t key = 0;  // Settings with the same key give the same pipelines.
    std::vector<std::string> changed_by;
  };

  LiveShader(const Device& device, Identity own_identity, WordSpan words, std::string replacement);

  // Stands for the file that `replace_dir` has for the module now.
  static std::string replacement_stamp(const settings::Settings& settings, const Identity& identity);

  Effect effect_of(const settings::Settings& settings);
  // The key of the application's own objects, which are always made with the settings of the launch.
  uint64_t first_key();

  // What the settings ask for besides other code.
  LayerFixes fixes_under(const settings::Settings& settings) const;

  const Identity identity;
  const Words code;

 private:
  Effect effect_of(settings::ShaderSettings chosen, const std::string& replacement);

  const Device& device_;
  const std::string first_replacement_;
  std::mutex mutex_;
  std::map<std::string, Effect> effects_of_fixes_;  // By the fixes and their settings.
};

// Gives equal modules one LiveShader, since a translator hands over the same code for each pipeline.
class LiveShaders {
 public:
  std::shared_ptr<LiveShader> of(const Device& device, const void* code, size_t size);
  // Those that a module, a pipeline or a shader object still holds.
  std::vector<std::shared_ptr<LiveShader>> all();

 private:
  std::mutex mutex_;
  std::map<std::pair<uint64_t, std::string>, std::weak_ptr<LiveShader>> known_;
  size_t next_sweep_ = 0;
};

}  // namespace spvguard::layer
