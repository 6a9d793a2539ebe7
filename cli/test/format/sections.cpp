// Groups the sections by pipeline, and compiles each once for each set of macros.
#include "cli/test/format/sections.h"

#include <algorithm>

#include "cli/modules/spirv_tools.h"

namespace spvguard::runner {
namespace {

constexpr const char* kCoveringTriangle =
    "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }\n";

PipelineKind kind_of(Stage stage) {
  if (stage == Stage::Compute) return PipelineKind::Compute;
  if (stage == Stage::Task || stage == Stage::Mesh) return PipelineKind::Meshes;
  return stage >= Stage::RayGeneration ? PipelineKind::Rays : PipelineKind::Vertices;
}

void check_stages(const Directive& place, const Job& job) {
  for (const Shader& shader : job.shaders) {
    if (shader.stage == Stage::Fragment ? !job.draws() : kind_of(shader.stage) != job.kind) {
      place.fail("one pipeline cannot have both a " + std::string(name(job.shaders.front().stage)) + " and a " +
                 std::string(name(shader.stage)) + " shader" +
                 (place.version() > 1 ? "; name each with pipeline=" : ""));
    }
  }
  const std::array first_stages{Stage::Compute, Stage::Vertex, Stage::Mesh, Stage::RayGeneration};
  const Stage needed = first_stages[static_cast<size_t>(job.kind)];
  if (!job.has(needed)) place.fail("these stages need a [" + std::string(name(needed)) + "] too");
  if (job.has(Stage::TessellationControl) != job.has(Stage::TessellationEvaluation)) {
    place.fail("tessellation needs both [tessellation_control] and [tessellation_evaluation]");
  }
}

}  // namespace

ShaderSections::ShaderSections(std::string file, std::vector<Section> sections, std::optional<Target> target,
                               std::set<std::string>& notes)
    : file_(std::move(file)), target_(target.value_or(Target{})), notes_(notes) {
  const Directive first = sections.front().header;
  for (Section& section : sections) {
    if (section.header.keyword() == "common") {
      if (common_) common_->header.fail("there is more than one [common]");
      if (!sources_.empty()) section.header.fail("[common] comes before the shaders");
      section.header.finish();
      common_ = std::move(section);
      continue;
    }
    const ShaderSource& source = sources_.emplace_back(std::move(section));
    for (const std::string& pipeline : source.pipelines) {
      if (std::ranges::count(names_, pipeline) == 0) names_.push_back(pipeline);
    }
    if (!target && target_of(source.module).spirv_minor > target_.spirv_minor) target_ = target_of(source.module);
  }
  if (sources_.empty()) first.fail("the test has no shader; one starts with a line like [compute]");
}

const Shader& ShaderSections::compiled(size_t source, const Preprocessing& preprocessing) {
  const ShaderSource& text = sources_[source];
  const std::pair key{source, text.module.empty() ? preprocessing : Preprocessing{}};
  if (const auto known = compiled_.find(key); known != compiled_.end()) return known->second;
  const Shader shader = compile_shader(file_, common_ ? &*common_ : nullptr, text, preprocessing, target_);
  if (shader.is_newer_than_validator && text.section.header.version() > 1)
    notes_.insert(text.section.header.place() +
                  ": this shader and its rewrite are not validated: " + cli::why_not_validated(shader.code));
  return compiled_[key] = shader;
}

void ShaderSections::check_all_used() const {
  for (const ShaderSource& source : sources_) {
    for (const std::string& name : source.pipelines) {
      if (used_names_.contains(name)) continue;
      source.section.header.fail(name.empty() ? "every command names a pipeline, so this shader needs pipeline="
                                              : "no command uses the pipeline '" + name + "'");
    }
  }
}

Job ShaderSections::pipeline(const std::string& name, const Preprocessing& preprocessing) {
  used_names_.insert(name);
  Job job{target_};
  std::vector<const Directive*> headers;
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (std::ranges::count(sources_[i].pipelines, name) == 0) continue;
    const Directive& header = sources_[i].section.header;
    if (const auto earlier = std::ranges::find(headers, header.keyword(), &Directive::keyword);
        earlier != headers.end())
      (*earlier)->fail("there is more than one [" + header.keyword() + "]" +
                       (header.version() > 1 ? "; name each with pipeline=" : ""));
    headers.push_back(&header);
    job.shaders.push_back(compiled(i, preprocessing));
  }
  if (job.shaders.size() == 1 && job.shaders.front().stage == Stage::Fragment) {
    const ShaderSource vertex({Directive(file_, 1, "vertex"), kCoveringTriangle});
    job.shaders.push_back(compile_shader(file_, nullptr, vertex, {}, target_));
  }
  std::ranges::sort(job.shaders, {},
                    [](const Shader& s) { return s.stage == Stage::Fragment ? Stage::Other : s.stage; });
  job.kind = kind_of(job.shaders.front().stage);
  check_stages(*headers.front(), job);
  if (job.has(Stage::TessellationControl)) job.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  if (job.kind == PipelineKind::Vertices) job.counts[0] = 3;
  return job;
}

}  // namespace spvguard::runner
