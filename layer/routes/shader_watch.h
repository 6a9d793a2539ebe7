// Compares the shaders that a program creates with those that its rules and replacements name. A fix for a shader that
// an update has changed does nothing, and nobody would be told.
#pragma once

#include <memory>
#include <string>

#include "layer/state/physical_device.h"

namespace spvguard::layer {

struct Shader;

class ShaderWatch {
 public:
  // Null if there is nothing to watch. Warns of the mistakes in `replace_dir`.
  static std::unique_ptr<ShaderWatch> create_if_needed(const PhysicalDevice& physical, const settings::Logger& log);

  // Any thread may call these two.
  void saw(const Shader& shader) const;
  // The program brought an identifier or a binary, which may stand for any shader.
  void saw_stored_code() const;

 private:
  const PhysicalDevice* physical_ = nullptr;
  std::string executable_;
  std::string census_;  // The file of a bisection. Its rules are meant to miss, so they are not watched.
  std::vector<std::pair<const settings::Rule*, std::string>> rules_;  // Each with its key among the process's.
};

}  // namespace spvguard::layer
