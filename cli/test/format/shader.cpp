// Compiles GLSL with glslang and assembly with SPIRV-Tools, so that errors name lines of the test file.
#include "cli/test/format/shader.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>

#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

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

constexpr const char* kCoveringTriangle =
    "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }\n";

struct Flags {
  bool spirv = false, debug = false, optimize = false;
};

struct Messages {
  std::string text;
  size_t line = 0;

  spvtools::MessageConsumer consumer() {
    return [this](spv_message_level_t, const char*, const spv_position_t& position, const char* message) {
      text += (text.empty() ? "" : "\n") + std::string(message);
      line = position.line;
    };
  }
};

// Numbers the lines as the test file does, so that errors and findings point into it. `#version` has to come first,
// so it moves to `version`.
std::string numbered_source(const Section& section, std::string& version) {
  std::string source = "\n" + section.source;
  if (const size_t start = source.find("\n#version"); start != std::string::npos) {
    const size_t length = source.find('\n', start + 1) - start - 1;
    version = source.substr(start + 1, length);
    source.erase(start + 1, length);
  }
  return "#line " + std::to_string(section.header.line() + 1) + source;
}

// glslang writes "ERROR: name:line: what".
[[noreturn]] void fail_to_compile(const Section& section, const std::string& file, const std::string& name,
                                  const std::string& log) {
  const std::string mark = "ERROR: " + name;
  for (const std::string& line : split(log, "\n")) {
    if (line.starts_with(mark)) throw BadTest(file + line.substr(mark.size()));
  }
  section.header.fail(log.substr(0, log.find_last_not_of('\n') + 1));
}

Words compile_glsl(const std::string& file, const Section* common, const Section& section, Stage stage,
                   const Target& target, bool debug) {
  [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
  std::string version = "#version 460";
  std::string source = common != nullptr ? numbered_source(*common, version) : "";
  source += numbered_source(section, version);
  source.insert(0, version + "\n");

  const EShLanguage language = kGlslangStages[static_cast<size_t>(stage)];
  const std::string name = std::filesystem::path(file).filename();
  const char *text = source.c_str(), *text_name = name.c_str();
  glslang::TShader shader(language);
  shader.setStringsWithLengthsAndNames(&text, nullptr, &text_name, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, language, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, static_cast<glslang::EShTargetClientVersion>(target.vulkan));
  shader.setEnvTarget(glslang::EShTargetSpv,
                      static_cast<glslang::EShTargetLanguageVersion>(1U << 16 | target.spirv_minor << 8));
  const auto rules =
      static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules | (debug ? EShMsgDebugInfo : EShMsgDefault));
  if (!shader.parse(GetDefaultResources(), 460, false, rules)) {
    fail_to_compile(section, file, name, shader.getInfoLog());
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) fail_to_compile(section, file, name, program.getInfoLog());

  glslang::SpvOptions options;
  options.generateDebugInfo = debug;
  Words code;
  glslang::GlslangToSpv(*program.getIntermediate(language), code, &options);
  return code;
}

Words assemble(const std::string& file, const Section& section, const Target& target) {
  Messages messages;
  spvtools::SpirvTools tools(target.environment);
  tools.SetMessageConsumer(messages.consumer());
  Words code;
  if (tools.Assemble(section.source, &code)) return code;
  throw BadTest(file + ":" + std::to_string(section.header.line() + 1 + messages.line) + ": " + messages.text);
}

Words optimize(const Section& section, const Words& code, const Target& target) {
  Messages messages;
  spvtools::Optimizer optimizer(target.environment);
  optimizer.SetMessageConsumer(messages.consumer());
  optimizer.RegisterPerformancePasses();
  Words optimized;
  if (!optimizer.Run(code.data(), code.size(), &optimized, {}, true)) section.header.fail(messages.text);
  return optimized;
}

Flags read_flags(Directive& header) {
  static constexpr auto kNames = std::to_array<std::string_view>({"spirv", "debug", "optimize"});
  Flags flags;
  const std::array fields{&flags.spirv, &flags.debug, &flags.optimize};
  while (header.has_words()) *fields[header.choose("word", header.take_word("a word"), kNames)] = true;
  return flags;
}

Stage read_stage(const Directive& header) {
  std::vector<std::string_view> names(kGlslangStages.size());
  for (size_t i = 0; i < names.size(); ++i) names[i] = name(static_cast<Stage>(i));
  names.emplace_back("common");
  return static_cast<Stage>(header.choose("section", header.keyword(), names));
}

Shader compile_shader(const std::string& file, const Section* common, Section& section, const Target& target) {
  Directive& header = section.header;
  Shader shader{read_stage(header)};
  const Flags flags = read_flags(header);
  shader.entry_point = header.take_option("entry").value_or("main");
  header.finish();

  shader.code = flags.spirv ? assemble(file, section, target)
                            : compile_glsl(file, common, section, shader.stage, target, flags.debug);
  const std::string error = validation_error(shader.code, target);
  shader.is_newer_than_validator = error.starts_with("Invalid capability operand");
  if (!error.empty() && !shader.is_newer_than_validator) header.fail("the shader is not valid: " + error);
  if (flags.optimize) shader.code = optimize(section, shader.code, target);
  if (std::ranges::count(identify(shader.code).entry_points, EntryPointName{shader.entry_point, shader.stage}) == 0) {
    header.fail("the shader has no " + header.keyword() + " entry point named '" + shader.entry_point + "'");
  }
  return shader;
}

}  // namespace

Target read_target(Directive& directive) {
  std::vector<std::string_view> names(kTargets.size());
  std::ranges::transform(kTargets, names.begin(), &Target::name);
  return kTargets[directive.choose("target", directive.take_word("a name such as vulkan1.1"), names)];
}

std::vector<Shader> compile_shaders(const std::string& file, std::vector<Section> sections, const Target& target) {
  const Section* common = nullptr;
  std::vector<Shader> shaders;
  for (Section& section : sections) {
    const std::string& keyword = section.header.keyword();
    if (std::ranges::count(sections, keyword, [](const Section& s) { return s.header.keyword(); }) > 1) {
      section.header.fail("there is more than one [" + keyword + "]");
    }
    if (keyword == "common") {
      if (!shaders.empty()) section.header.fail("[common] comes before the shaders");
      section.header.finish();
      common = &section;
    } else {
      shaders.push_back(compile_shader(file, common, section, target));
    }
  }
  if (shaders.size() == 1 && shaders.front().stage == Stage::Fragment) {
    Section vertex{Directive(file, 1, "vertex"), kCoveringTriangle};
    shaders.push_back(compile_shader(file, nullptr, vertex, target));
  }
  std::ranges::sort(shaders, {}, [](const Shader& s) { return s.stage == Stage::Fragment ? Stage::Other : s.stage; });
  return shaders;
}

std::string validation_error(WordSpan module, const Target& target) {
  // Whether the device allows these is for the validation layer to say.
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  Messages messages;
  spvtools::SpirvTools tools(target.environment);
  tools.SetMessageConsumer(messages.consumer());
  if (tools.Validate(module.data(), module.size(), options)) return "";
  return messages.text.empty() ? "it is not SPIR-V" : messages.text;
}

std::vector<std::string> disassembly_words(WordSpan module) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6)
      .Disassemble(module.data(), module.size(), &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER);
  return split(text, " \n|");
}

}  // namespace spvguard::runner
