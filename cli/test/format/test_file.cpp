// Finds test files, and parses one into its cases.
#include "cli/test/format/test_file.h"

#include <algorithm>
#include <set>
#include <spirv/unified1/spirv.hpp>

#include "cli/test/format/case_reader.h"
#include "layer/os/read_file.h"

namespace spvguard::runner {
namespace {

constexpr uint32_t kFormatVersion = 1;

void check_version(const std::string& file, std::vector<Directive>& directives) {
  if (directives.empty() || directives.front().keyword() != "spvtest") {
    const int line = directives.empty() ? 1 : directives.front().line();
    Directive(file, line, "").fail("a shader test starts with the line 'spvtest 1'");
  }
  Directive& first = directives.front();
  if (const uint32_t version = first.number(first.take_word("a version"), 1); version > kFormatVersion) {
    first.fail("version " + std::to_string(version) + " of the format needs a newer spvguard");
  }
  first.finish();
}

PipelineKind kind_of(Stage stage) {
  if (stage == Stage::Compute) return PipelineKind::Compute;
  if (stage == Stage::Task || stage == Stage::Mesh) return PipelineKind::Meshes;
  return stage >= Stage::RayGeneration ? PipelineKind::Rays : PipelineKind::Vertices;
}

void check_stages(const Directive& place, const Job& job) {
  for (const Shader& shader : job.shaders) {
    if (shader.stage == Stage::Fragment ? !job.draws() : kind_of(shader.stage) != job.kind) {
      place.fail("one pipeline cannot have both a " + std::string(name(job.shaders.front().stage)) + " and a " +
                 std::string(name(shader.stage)) + " shader");
    }
  }
  const std::array first_stages{Stage::Compute, Stage::Vertex, Stage::Mesh, Stage::RayGeneration};
  const Stage needed = first_stages[static_cast<size_t>(job.kind)];
  if (!job.has(needed)) place.fail("these stages need a [" + std::string(name(needed)) + "] too");
  if (job.has(Stage::TessellationControl) != job.has(Stage::TessellationEvaluation)) {
    place.fail("tessellation needs both [tessellation_control] and [tessellation_evaluation]");
  }
}

Job job_of_shaders(const std::string& file, const FileParts& parts, const Target& target) {
  Job job{target, compile_shaders(file, parts.sections, target)};
  if (job.shaders.empty())
    parts.directives.back().fail("the test has no shader; one starts with a line like [compute]");
  job.kind = kind_of(job.shaders.front().stage);
  check_stages(parts.sections.front().header, job);
  if (job.has(Stage::TessellationControl)) job.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  return job;
}

struct CaseLines {
  Directive start;
  std::string name;
  std::vector<Directive> directives;
};

// Each case's directives, after those that come before the first case.
std::vector<CaseLines> split_into_cases(const CaseLines& whole) {
  CaseLines shared{whole.start};
  std::vector<CaseLines> cases;
  std::set<std::string> names;
  for (Directive directive : whole.directives) {
    if (directive.keyword() != "case") {
      (cases.empty() ? shared : cases.back()).directives.push_back(directive);
      continue;
    }
    const std::string name = directive.take_word("a name");
    directive.finish();
    if (!names.insert(name).second) directive.fail("there is already a case '" + name + "'");
    cases.push_back({directive, name, shared.directives});
  }
  if (cases.empty()) cases.push_back(shared);
  return cases;
}

}  // namespace

bool can_take(PipelineKind kind, Route route) {
  switch (route) {
    case Route::PipelineLibrary: return kind != PipelineKind::Compute;
    case Route::ShaderObject: return kind != PipelineKind::Rays;
    case Route::LinkedShaderObjects: return kind == PipelineKind::Vertices || kind == PipelineKind::Meshes;
    case Route::Deferred: return kind == PipelineKind::Rays;
    default: return true;
  }
}

bool Job::has(Stage stage) const { return std::ranges::count(shaders, stage, &Shader::stage) != 0; }

bool Job::uses_addresses() const {
  const auto has_address = [](const Values& values) {
    return std::ranges::any_of(values, [](const Value& value) { return !value.address_of.empty(); });
  };
  // A module's capabilities follow its five words of header, and take two words each.
  const auto follows_addresses = [](const Shader& shader) {
    constexpr Word kCapability = 2 << spv::WordCountShift | spv::OpCapability;
    for (size_t at = 5; at + 1 < shader.code.size() && shader.code[at] == kCapability; at += 2) {
      if (shader.code[at + 1] == spv::CapabilityPhysicalStorageBufferAddresses) return true;
    }
    return false;
  };
  return descriptors != Descriptors::Sets || kind == PipelineKind::Rays || has_address(push_constants) ||
         std::ranges::any_of(shaders, follows_addresses) ||
         std::ranges::any_of(resources, [&](const Resource& resource) {
           return resource.kind == ResourceKind::AccelerationStructure || has_address(resource.data);
         });
}

std::optional<size_t> Job::find(std::string_view resource) const {
  const auto found = std::ranges::find(resources, resource, &Resource::name);
  return found == resources.end() ? std::nullopt : std::optional<size_t>(found - resources.begin());
}

TestFile parse_test(const std::string& file, std::string_view text, std::optional<Route> route) {
  FileParts parts = split_into_parts(file, text);
  check_version(file, parts.directives);

  TestFile test;
  Target target;
  CaseLines whole{parts.directives.front()};
  bool in_cases = false;
  for (Directive& directive : std::span(parts.directives).subspan(1)) {
    in_cases = in_cases || directive.keyword() == "case";
    if (!in_cases && directive.keyword() == "about") {
      test.about = directive.text().substr(std::min(directive.text().size(), sizeof "about"));
    } else if (!in_cases && directive.keyword() == "target") {
      target = read_target(directive);
      directive.finish();
    } else {
      whole.directives.push_back(directive);
    }
  }

  const Job job = job_of_shaders(file, parts, target);
  for (const CaseLines& block : split_into_cases(whole)) {
    for (Case& each : read_case(block.name, job, block.directives, route)) {
      if (each.values.empty() && each.counts.empty() && !each.findings) {
        block.start.fail("nothing is expected; add 'expect', 'finding' or 'instructions'");
      }
      test.cases.push_back(std::move(each));
    }
  }
  return test;
}

TestFile load_test(const std::filesystem::path& file, std::optional<Route> route) {
  const ReadResult text = read_text_file(file);
  if (!text) throw BadTest(file.string() + ": cannot be read: " + text.error);
  return parse_test(file, text.contents, route);
}

std::vector<FoundTest> find_tests(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return {{path, path.stem()}};
  std::vector<FoundTest> found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.path().extension() != kTestExtension || entry.is_directory()) continue;
    found.push_back({entry.path(), entry.path().lexically_relative(path).replace_extension()});
  }
  std::ranges::sort(found, {}, &FoundTest::name);
  return found;
}

}  // namespace spvguard::runner
