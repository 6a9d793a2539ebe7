// A test's shader sections, as the pipelines that they make.
#pragma once

#include "cli/test/format/test_file.h"

namespace spvguard::runner {

class ShaderSections {
 public:
  // Without a `target`, it is the default, or a newer one if a module needs that. It keeps a reference to `notes`.
  ShaderSections(std::string file, std::vector<Section> sections, std::optional<Target> target,
                 std::set<std::string>& notes);

  const Target& target() const { return target_; }
  const Directive& first_header() const { return sources_.front().section.header; }
  // In the order of the file. The sections without pipeline= have the empty name.
  const std::vector<std::string>& names() const { return names_; }

  // A job with just the target, the kind and the shaders, in pipeline order. A lone fragment shader gets a vertex
  // shader that covers the targets. Throws BadTest.
  Job pipeline(const std::string& name, const Preprocessing& preprocessing);

  // A misspelt pipeline= would otherwise leave a shader out in silence. Throws BadTest.
  void check_all_used() const;

 private:
  const Shader& compiled(size_t source, const Preprocessing& preprocessing);

  std::string file_;
  std::optional<Section> common_;
  std::vector<ShaderSource> sources_;
  std::vector<std::string> names_;
  std::set<std::string> used_names_;
  Target target_;
  std::set<std::string>& notes_;
  std::map<std::pair<size_t, Preprocessing>, Shader> compiled_;
};

}  // namespace spvguard::runner
