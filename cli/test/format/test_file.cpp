// Finds test files, and parses one into its cases.
#include "cli/test/format/test_file.h"

#include <spvguard/reflect.h>

#include <algorithm>
#include <set>
#include <spirv/unified1/spirv.hpp>

#include "cli/test/format/case_reader.h"
#include "cli/test/format/sections.h"
#include "cli/test/format/steps.h"
#include "layer/os/read_file.h"

namespace spvguard::runner {
namespace {

constexpr uint32_t kFormatVersion = 2;
constexpr size_t kMostCases = 1000;

void check_version(const std::string& file, std::vector<Directive>& directives) {
  if (directives.empty() || directives.front().keyword() != "spvtest") {
    const int line = directives.empty() ? 1 : directives.front().line();
    Directive(file, line, "").fail("a shader test starts with the line 'spvtest 2', or 'spvtest 1'");
  }
  Directive& first = directives.front();
  if (const uint32_t version = first.number(first.take_word("a version"), 1); version > kFormatVersion) {
    first.fail("version " + std::to_string(version) + " of the format needs a newer spvguard");
  }
  first.finish();
  if (first.text().find('2') != std::string::npos && first.version() != 2) first.fail("write it as 'spvtest 2'");
}

struct CaseLines {
  Directive start;
  std::string name;
  std::vector<Directive> directives;
  size_t first_own = 0;  // Those before it come before the first case.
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
    if (directive.version() > 1 && cases.size() == kMostCases)
      directive.fail("a file has at most " + std::to_string(kMostCases) + " cases");
    cases.push_back({directive, name, shared.directives, shared.directives.size()});
  }
  if (cases.empty()) cases.push_back(shared);
  return cases;
}

void note_replaced_commands(const CaseLines& block, std::set<std::string>& notes) {
  const Directive* earlier = nullptr;
  for (size_t i = 0; i < block.directives.size(); ++i) {
    const Directive& directive = block.directives[i];
    if (i == block.first_own) earlier = nullptr;
    if (!is_command(directive)) continue;
    if (earlier != nullptr) {
      notes.insert(directive.place() + ": this replaces the '" + earlier->keyword() + "' of line " +
                   std::to_string(earlier->line()) + "; to run both, start the file with 'spvtest 2'");
    }
    earlier = &directive;
  }
}

// With the application's own robustness, such an element has always been the device's.
bool has_half_element(const Job& job, const std::vector<ReflectedBinding>& arrays) {
  const auto is_robust = [](const std::string& name) { return name.find("robustBufferAccess2") != std::string::npos; };
  return std::ranges::none_of(job.requirements, is_robust) &&
         std::ranges::any_of(job.resources, [&](const Resource& buffer) {
           return std::ranges::any_of(arrays, [&](const ReflectedBinding& array) {
             const uint64_t size = buffer.range.value_or(buffer.size), start = array.min_size.value_or(0);
             return buffer.kind == ResourceKind::StorageBuffer && buffer.set == array.set &&
                    buffer.binding == array.binding && size > start && (size - start) % *array.element_stride != 0;
           });
         });
}

std::vector<ReflectedBinding> runtime_arrays_of(const Job& job) {
  std::vector<ReflectedBinding> arrays;
  for (const Shader& shader : job.shaders) {
    for (const ReflectedEntryPoint& entry : reflect(shader.code).entry_points) {
      std::ranges::copy_if(entry.bindings, std::back_inserter(arrays),
                           [](const ReflectedBinding& one) { return one.element_stride.value_or(0) != 0; });
    }
  }
  return arrays;
}

void read_cases_of_version_1(const CaseLines& whole, ShaderSections& sections, std::optional<Route> route,
                             TestFile& test) {
  const Job job = sections.pipeline("", {});
  const std::vector<ReflectedBinding> arrays = runtime_arrays_of(job);
  for (const CaseLines& block : split_into_cases(whole)) {
    note_replaced_commands(block, test.notes);
    for (Case& each : read_case(block.name, job, block.directives, route)) {
      if (each.values.empty() && each.counts.empty() && !each.findings) {
        block.start.fail("nothing is expected; add 'expect', 'finding' or 'instructions'");
      }
      each.has_half_element = has_half_element(each.job, arrays);
      test.cases.push_back(std::move(each));
    }
  }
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
  const auto follows_addresses = [](const Shader& shader) {
    return std::ranges::count(declared_capabilities(shader.code), spv::CapabilityPhysicalStorageBufferAddresses) != 0;
  };
  const auto has_address_in_step = [&](const Step& step) {
    return step.job.uses_addresses() ||
           std::ranges::any_of(step.writes, [&](const auto& write) { return has_address(write.second.values); });
  };
  return descriptors != Descriptors::Sets || kind == PipelineKind::Rays || has_address(push_constants) ||
         std::ranges::any_of(shaders, follows_addresses) || std::ranges::any_of(steps, has_address_in_step) ||
         std::ranges::any_of(resources, [&](const Resource& resource) {
           return resource.kind == ResourceKind::AccelerationStructure || has_address(resource.data) ||
                  std::ranges::any_of(resource.patches, has_address, &Patch::values);
         });
}

std::optional<size_t> Job::find(std::string_view resource) const {
  const auto found = std::ranges::find(resources, resource, &Resource::name);
  return found == resources.end() ? std::nullopt : std::optional<size_t>(found - resources.begin());
}

uint32_t Job::indirect_stride() const {
  if (kind != PipelineKind::Vertices) return sizeof(VkDispatchIndirectCommand);
  const bool is_indexed = std::ranges::count(resources, ResourceKind::IndexBuffer, &Resource::kind) != 0;
  return is_indexed ? sizeof(VkDrawIndexedIndirectCommand) : sizeof(VkDrawIndirectCommand);
}

Job Job::job_of(const Step& step) const {
  Job whole = step.job;
  whole.target = target;
  whole.route = can_take(whole.kind, route) ? route : Route::Module;
  whole.descriptors = descriptors;
  whole.requirements = requirements;
  for (const size_t shader : step.shaders) whole.shaders.push_back(shaders[shader]);
  return whole;
}

size_t Job::result_count() const {
  size_t count = resources.size();
  for (const Step& step : steps) count += step.saved.size();
  return count;
}

TestFile parse_test(const std::string& file, std::string_view text, std::optional<Route> route) {
  FileParts parts = split_into_parts(file, text);
  check_version(file, parts.directives);

  TestFile test;
  std::optional<Target> target;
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

  if (parts.sections.empty())
    parts.directives.back().fail("the test has no shader; one starts with a line like [compute]");
  ShaderSections sections(file, std::move(parts.sections), target, test.notes);
  if (parts.version == 1) {
    read_cases_of_version_1(whole, sections, route, test);
    return test;
  }
  for (const CaseLines& block : split_into_cases(whole))
    std::ranges::move(read_steps(block.name, sections, block.directives, block.first_own, route),
                      std::back_inserter(test.cases));
  sections.check_all_used();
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
