// Calls glslang, and finds the files that a source includes.
#include "cli/test/format/compiler.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <array>
#include <deque>

#include "layer/os/read_file.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

namespace fs = std::filesystem;

constexpr auto kTargets = std::to_array<Target>({
    {"vulkan1.0", VK_API_VERSION_1_0, 0, SPV_ENV_VULKAN_1_0},
    {"vulkan1.1", VK_API_VERSION_1_1, 3, SPV_ENV_VULKAN_1_1},
    {"vulkan1.1spv1.4", VK_API_VERSION_1_1, 4, SPV_ENV_VULKAN_1_1_SPIRV_1_4},
    {"vulkan1.2", VK_API_VERSION_1_2, 5, SPV_ENV_VULKAN_1_2},
    {"vulkan1.3", VK_API_VERSION_1_3, 6, SPV_ENV_VULKAN_1_3},
});

// In the order of Stage.
constexpr std::array kGlslangStages{EShLangVertex,   EShLangTessControl, EShLangTessEvaluation, EShLangGeometry,
                                    EShLangFragment, EShLangCompute,     EShLangTask,           EShLangMesh,
                                    EShLangRayGen,   EShLangIntersect,   EShLangAnyHit,         EShLangClosestHit,
                                    EShLangMiss,     EShLangCallable};

class FileIncluder : public glslang::TShader::Includer {
 public:
  explicit FileIncluder(const Source& source) : source_(source) {}

  IncludeResult* includeLocal(const char* header, const char* includer, size_t depth) override {
    return read(fs::path(includer).parent_path() / header, depth);
  }

  // glslang also tries this for "header" in quotes. A result with no name is an error, and its text says why.
  IncludeResult* includeSystem(const char* header, const char* /*includer*/, size_t depth) override {
    for (const std::string& folder : source_.include_folders) {
      if (IncludeResult* found = read(fs::path(folder) / header, depth); found && !found->headerName.empty())
        return found;
    }
    return result("", problem_.empty() ? "there is no such file here, or in an include folder" : problem_);
  }

  void releaseInclude(IncludeResult* /*result*/) override {}

 private:
  static constexpr size_t kMostDepth = 64, kMostIncludes = 10'000, kMostBytes = size_t{16} << 20;

  IncludeResult* read(const fs::path& name, size_t depth) {
    if (depth > kMostDepth || results_.size() > kMostIncludes) {
      problem_ = "there are too many includes; does a file include itself?";
      return nullptr;
    }
    ReadResult file = read_text_file(source_.base / name, {.max_bytes = kMostBytes, .regular_file_only = true});
    if (!file && !file.missing) problem_ = file.error;
    return file ? result(name.lexically_normal(), file.contents + '\n') : nullptr;
  }

  IncludeResult* result(const std::string& name, std::string text) {
    const std::string& kept = texts_.emplace_back(std::move(text));
    return &results_.emplace_back(name, kept.data(), kept.size(), nullptr);
  }

  const Source& source_;
  std::string problem_;
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
};

std::string preamble_of(const Source& source) {
  std::string text = source.is_hlsl || source.base.empty() ? "" : "#extension GL_GOOGLE_include_directive : enable\n";
  for (const auto& [name, value] : source.defines)
    text.append("#define ").append(name).append(" ").append(value) += '\n';
  return text;
}

// glslang writes "ERROR: name:line: what".
Compiled failure(const std::string& log) {
  constexpr std::string_view kMark = "ERROR: ";
  Compiled failed{.log = std::string(trim(log))};
  for (const std::string& line : split(log, "\n")) {
    const std::vector<std::string> parts = split(line, ":");
    if (failed.error.empty() && line.starts_with(kMark) && parts.size() > 3 && parse_number(parts[2]))
      failed.error = line.substr(kMark.size());
  }
  return failed;
}

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

Target target_of(WordSpan module) {
  const Word minor = module.size() > 1 ? module[1] >> 8 & 0xFF : 0;
  const auto* found = std::ranges::lower_bound(kTargets, minor, {}, &Target::spirv_minor);
  Target target = found != kTargets.end() ? *found : kTargets.back();
  target.spirv_minor = std::min(target.spirv_minor, minor);
  return target;
}

Compiled compile(const Source& source, const Target& target) {
  [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
  const EShLanguage language = kGlslangStages.at(static_cast<size_t>(source.stage));
  const char *text = source.text.c_str(), *name = source.name.c_str();
  const std::string preamble = preamble_of(source);
  glslang::TShader shader(language);
  shader.setStringsWithLengthsAndNames(&text, nullptr, &name, 1);
  shader.setPreamble(preamble.c_str());
  if (source.is_hlsl || source.entry_point != "main") shader.setEntryPoint(source.entry_point.c_str());
  if (!source.is_hlsl && source.entry_point != "main") shader.setSourceEntryPoint("main");
  shader.setEnvInput(source.is_hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, language,
                     glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, static_cast<glslang::EShTargetClientVersion>(target.vulkan));
  // glslang's HLSL has BufferBlock, which SPIR-V 1.4 removed.
  const Word minor = source.is_hlsl ? std::min<Word>(target.spirv_minor, 3) : target.spirv_minor;
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(1U << 16 | minor << 8));
  const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules |
                                              (source.has_lines ? EShMsgDebugInfo : EShMsgDefault) |
                                              (source.is_hlsl ? EShMsgReadHlsl | EShMsgHlslOffsets : EShMsgDefault));
  FileIncluder includer(source);
  if (!shader.parse(GetDefaultResources(), 460, false, rules, includer)) return failure(shader.getInfoLog());
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) return failure(program.getInfoLog());
  if (source.is_hlsl && std::string_view(program.getInfoLog()).find("Entry point not found") != std::string_view::npos)
    return failure("there is no function '" + source.entry_point + "'; name the entry point with entry=");

  glslang::SpvOptions options;
  options.generateDebugInfo = source.has_lines;
  options.disableOptimizer = !source.is_hlsl;  // HLSL is legal SPIR-V only after some of its passes.
  Compiled compiled;
  glslang::GlslangToSpv(*program.getIntermediate(language), compiled.code, &options);
  return compiled;
}

}  // namespace spvguard::runner
