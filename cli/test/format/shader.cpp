// Compiles GLSL and HLSL with glslang and assembly with SPIRV-Tools, so that errors name the lines of their own file.
#include "cli/test/format/shader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>
#include <spirv/unified1/spirv.hpp>

#include "cli/common/error.h"
#include "cli/modules/module_file.h"
#include "cli/modules/newer_spirv.h"
#include "cli/modules/spirv_tools.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostShaderBytes = size_t{64} << 20;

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

// An error names its file from the test's folder, as a finding does. This gives the path from the working folder.
Words compile_text(const std::string& test_file, const Section* common, const ShaderSource& source,
                   const Preprocessing& preprocessing, const Target& target) {
  const Directive& header = source.section.header;
  const bool is_hlsl = source.language == Language::Hlsl, is_first_version = header.version() == 1;
  Source input{source.section.source,
               source.file,
               source.stage,
               is_first_version ? "main" : source.entry_point.value_or("main"),
               is_hlsl,
               source.debug,
               is_first_version ? "" : header.folder(),
               preprocessing.include_folders,
               preprocessing.defines};
  if (source.file.empty()) {
    std::string version = is_hlsl ? "" : "#version 460";
    input.text = common != nullptr && !is_hlsl ? numbered_source(*common, version) : "";
    input.text += numbered_source(source.section, version);
    input.text.insert(0, version + "\n");
    input.name = fs::path(test_file).filename();
  }
  const Compiled compiled = compile(input, target);
  if (!compiled.error.empty()) {
    const std::string error = (fs::path(test_file).parent_path() / compiled.error).string();
    throw BadTest(source.file.empty() ? error : error + " (compiled for " + header.place() + ")");
  }
  if (compiled.code.empty()) header.fail(compiled.log);
  return compiled.code;
}

Words assemble(const std::string& file, const Section& section, const Target& target) {
  Messages messages;
  spvtools::SpirvTools tools(target.environment);
  tools.SetMessageConsumer(messages.consumer());
  Words code;
  if (tools.Assemble(cli::prepare_assembly(section.source).text, &code)) return code;
  throw BadTest(file + ":" + std::to_string(section.header.line() + 1 + messages.line) + ": " +
                cli::with_hint_of_age(messages.text));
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

Stage read_stage(const Directive& header) {
  std::vector<std::string_view> names(static_cast<size_t>(Stage::Other));
  for (size_t i = 0; i < names.size(); ++i) names[i] = name(static_cast<Stage>(i));
  names.emplace_back("common");
  return static_cast<Stage>(header.choose("section", header.keyword(), names));
}

void read_flags(Directive& header, ShaderSource& source) {
  static constexpr auto kNames = std::to_array<std::string_view>({"spirv", "debug", "optimize", "glsl", "hlsl"});
  while (header.has_words()) {
    const std::string word = header.take_word("a word");
    header.choose("word", word, std::span(kNames).first(header.version() == 1 ? 3 : kNames.size()));
    source.debug |= word == "debug";
    source.optimize |= word == "optimize";
    if (word == "spirv" || word == "glsl" || word == "hlsl")
      source.language = word == "spirv" ? Language::Assembly : word == "hlsl" ? Language::Hlsl : Language::Glsl;
  }
}

Language language_of(const Directive& header, const std::string& file) {
  const std::string ending = lower_case(fs::path(file).extension().string());
  if (ending == ".slang" || ending == ".wgsl") header.fail("compile " + file + " to SPIR-V first, and name that file");
  if (ending == ".spv") return Language::Binary;
  return ending == ".spvasm"                    ? Language::Assembly
         : ending == ".hlsl" || ending == ".fx" ? Language::Hlsl
                                                : Language::Glsl;
}

void load_shader_file(ShaderSource& source) {
  const Directive& header = source.section.header;
  for (const std::string& line : split(source.section.source, "\n")) {
    if (!line.starts_with('#'))
      header.fail("a section with file= has no text of its own, and directives come before the shaders");
  }
  const fs::path path = header.folder() / source.file;
  const ReadResult read = read_bytes(path, {.max_bytes = kMostShaderBytes, .regular_file_only = true});
  if (!read) header.fail(path.string() + ": " + read.error);
  const std::optional<std::string> text = decode_text(read.contents);
  source.section.source = text.value_or("") + '\n';
  try {
    if (!text || source.language >= Language::Assembly) source.module = cli::decode_module(read.contents).words;
  } catch (const cli::Error& error) {
    header.fail(path.string() + ": " + error.what());
  }
}

std::string choose_entry_point(const ShaderSource& source, WordSpan code) {
  const Directive& header = source.section.header;
  std::vector<std::string> names;
  for (const EntryPointName& entry : identify(code).entry_points) {
    if (entry.stage == source.stage) names.push_back(entry.name);
  }
  std::string wanted = source.entry_point.value_or(names.size() == 1 && header.version() > 1 ? names[0] : "main");
  if (std::ranges::count(names, wanted) != 0) return wanted;
  header.fail("the shader has no " + header.keyword() + " entry point named '" + wanted + "'" +
              (names.empty() ? "" : "; it has " + join(names, ", ")));
}

// Calls `visit` with the operands of each such instruction. Capabilities and extensions open a module.
void for_each_declaration(WordSpan module, spv::Op wanted, const std::function<void(WordSpan)>& visit) {
  for (size_t at = 5, size = 0; at < module.size(); at += size) {
    const Word op = module[at] & spv::OpCodeMask;
    size = module[at] >> spv::WordCountShift;
    if ((op != spv::OpCapability && op != spv::OpExtension) || size < 2 || size > module.size() - at) return;
    if (op == wanted) visit(module.subspan(at + 1, size - 1));
  }
}

}  // namespace

Target read_target(Directive& directive) {
  std::vector<std::string_view> names(all_targets().size());
  std::ranges::transform(all_targets(), names.begin(), &Target::name);
  return all_targets()[directive.choose("target", directive.take_word("a name such as vulkan1.1"), names)];
}

void Preprocessing::define(const Directive& directive, const std::string& definition, bool is_of_case) {
  const size_t equals = definition.find('=');
  const std::string name = definition.substr(0, equals);
  if (name.empty() || std::ranges::any_of(name, [](unsigned char c) { return c != '_' && std::isalnum(c) == 0; }))
    directive.fail("'" + name + "' is not the name of a macro");
  defines[name] = equals == std::string::npos ? "1" : definition.substr(equals + 1);
  if (is_of_case) of_case.insert(name);
}

ShaderSource::ShaderSource(Section own_section) : section(std::move(own_section)), stage(read_stage(section.header)) {
  Directive& header = section.header;
  if (header.version() > 1) {
    debug = true;
    file = Directive::portable_path(header.take_option("file").value_or(""));
    language = language_of(header, file);
    pipelines = split(header.take_option("pipeline").value_or(""), ",");
    for (const std::string& definition : split(header.take_option("define").value_or(""), ","))
      own.define(header, definition);
  }
  if (pipelines.empty()) pipelines.emplace_back();
  read_flags(header, *this);
  entry_point = header.take_option("entry");
  header.finish();
  if (!file.empty()) load_shader_file(*this);
}

Shader compile_shader(const std::string& test_file, const Section* common, const ShaderSource& source,
                      Preprocessing preprocessing, const Target& target) {
  const Section& section = source.section;
  for (const auto& [name, value] : source.own.defines) {
    if (!preprocessing.of_case.contains(name)) preprocessing.defines[name] = value;
  }
  Shader shader{source.stage};
  shader.code = !source.module.empty() ? source.module
                : source.language == Language::Assembly
                    ? assemble(test_file, section, target)
                    : compile_text(test_file, common, source, preprocessing, target);
  const std::string error = validation_error(shader.code, target);
  shader.is_newer_than_validator = !error.empty() && !cli::why_not_validated(shader.code).empty();
  if (!error.empty() && !shader.is_newer_than_validator) section.header.fail("the shader is not valid: " + error);
  if (source.optimize) shader.code = optimize(section, shader.code, target);
  shader.entry_point = choose_entry_point(source, shader.code);
  return shader;
}

Words declared_capabilities(WordSpan module) {
  Words capabilities;
  for_each_declaration(module, spv::OpCapability, [&](WordSpan operands) { capabilities.push_back(operands[0]); });
  return capabilities;
}

std::vector<std::string> declared_extensions(WordSpan module) {
  std::vector<std::string> names;
  for_each_declaration(module, spv::OpExtension, [&](WordSpan operands) {
    const std::string_view bytes = cli::as_bytes(operands);
    names.emplace_back(bytes.substr(0, bytes.find('\0')));
  });
  return names;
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
  const Words known = cli::with_known_language(module);
  if (tools.Validate(known.data(), known.size(), options)) return "";
  return messages.text.empty() ? "it is not SPIR-V" : messages.text;
}

std::vector<std::string> disassembly_words(WordSpan module) {
  const Words known = cli::set_unknown_aside(cli::with_known_language(module)).known;
  std::string text;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Disassemble(known, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER);
  return split(text, " \n|");
}

}  // namespace spvguard::runner
