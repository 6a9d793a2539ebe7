// Compiles GLSL with glslang and assembly with SPIRV-Tools, so that errors name lines of the test file.
#include "cli/test/format/shader.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>

#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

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

Words compile_glsl(const std::string& file, const Section* common, const Section& section, Stage stage,
                   const Target& target, bool debug) {
  std::string version = "#version 460";
  std::string text = common != nullptr ? numbered_source(*common, version) : "";
  text += numbered_source(section, version);
  const std::string name = std::filesystem::path(file).filename();
  const Compiled compiled =
      compile({.text = version + "\n" + text, .name = name, .stage = stage, .has_lines = debug}, target);
  if (compiled.error.starts_with(name)) throw BadTest(file + compiled.error.substr(name.size()));
  if (compiled.code.empty()) section.header.fail(compiled.log);
  return compiled.code;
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
  std::vector<std::string_view> names(static_cast<size_t>(Stage::Other));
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
  std::vector<std::string_view> names(all_targets().size());
  std::ranges::transform(all_targets(), names.begin(), &Target::name);
  return all_targets()[directive.choose("target", directive.take_word("a name such as vulkan1.1"), names)];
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
