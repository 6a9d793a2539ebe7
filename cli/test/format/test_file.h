// A parsed .spvtest file. docs/reference/shader-tests.md describes the format.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/test/format/resource.h"
#include "cli/test/format/shader.h"
#include "layer/settings/schema.h"

namespace spvguard::runner {

inline constexpr std::string_view kTestExtension = ".spvtest";

enum class PipelineKind : uint8_t { Compute, Vertices, Meshes, Rays };

// How the shaders reach the driver.
enum class Route : uint8_t { Module, Chained, PipelineLibrary, ShaderObject, LinkedShaderObjects, Deferred };

inline constexpr auto kRouteNames = std::to_array<std::string_view>(
    {"module", "chained", "pipeline_library", "shader_object", "linked_shader_objects", "deferred"});

// How the resources reach the shaders. With the last three, VK_EXT_descriptor_heap maps each buffer by its address.
enum class Descriptors : uint8_t { Sets, Buffers, PushAddresses, IndirectAddresses, RecordAddresses };

constexpr std::string_view name(Route route) { return kRouteNames[static_cast<size_t>(route)]; }
bool can_take(PipelineKind kind, Route route);

struct Step;

// Everything that the runner does on the device for one case: the shaders, their resources, and one command. A job of
// version 2 has steps in place of that command.
struct Job {
  Target target;
  std::vector<Shader> shaders;
  PipelineKind kind = PipelineKind::Compute;
  Route route = Route::Module;
  Descriptors descriptors = Descriptors::Sets;
  // Features and extensions. Of `a|b` it is the first that the device has, and of `a+b` all of those. `?a` may be
  // missing.
  std::vector<std::string> requirements;

  std::vector<Resource> resources;
  Values push_constants;
  std::map<uint32_t, Bytes> specialization;

  std::array<uint32_t, 3> counts{1, 1, 1};  // Workgroups, rays, or vertices and instances.
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  uint32_t patch_size = 3;
  uint32_t indirect_offset =
      0;  // With an IndirectBuffer among the resources, counts[0] is the number of commands there.

  std::vector<Step> steps;
  std::string pipeline_key;  // Steps with the same key can share one pipeline.

  bool has(Stage stage) const;
  bool draws() const { return kind == PipelineKind::Vertices || kind == PipelineKind::Meshes; }
  bool uses_shader_objects() const { return route == Route::ShaderObject || route == Route::LinkedShaderObjects; }
  bool uses_descriptor_buffers() const { return descriptors == Descriptors::Buffers; }
  bool uses_heap_mappings() const { return descriptors >= Descriptors::PushAddresses; }
  bool uses_addresses() const;
  uint32_t indirect_stride() const;
  std::optional<size_t> find(std::string_view resource) const;
  // The job of one of its steps, made whole.
  Job job_of(const Step& step) const;
  // How many contents a run gives: each resource's at the end, and then those that the steps save.
  size_t result_count() const;
};

struct Step {
  Job job;                      // It has no shaders, and its resources only say how each is bound.
  std::vector<size_t> shaders;  // Positions in the whole job, as are the numbers below.
  std::vector<size_t> sources;  // One for each of `job.resources`.
  uint32_t repeats = 1;
  int line = 0;
  std::vector<std::pair<size_t, Patch>> writes;  // The host makes them before it.
  std::vector<size_t> saved;                     // The resources that are compared after it.
};

// The bytes that an expectation is about.
struct Subject {
  int line = 0;
  size_t resource = 0, offset = 0;
  size_t result = 0;  // The position among a run's contents.
  Tolerance tolerance;
};

struct ExpectedValues : Subject {
  Values values;
  // For a block's members, which need not be packed: where each value is, and what it is called.
  std::vector<size_t> offsets;
  std::function<std::string(size_t)> name_of;
};

// A file with the bytes or the picture that a resource must hold.
struct ExpectedFile : Subject {
  std::filesystem::path file;
  Type type = Type::U32;
  uint32_t level = 0, outliers = 0;  // The latter is how many pixels may be further off.
};

struct ExpectedFinding {
  int line = 0;
  Pairs fields;
};

// How often a word appears in the disassembly of the modules that the driver gets.
struct ExpectedCount {
  int line = 0;
  std::string word;
  uint32_t least = 0, most = 0;
  std::optional<Stage> stage;
};

constexpr bool is_set_by_runner(settings::Key key) {
  return key == settings::Key::DumpDir || key == settings::Key::Report;
}

struct Case {
  std::string name;  // Empty in a file with no cases and one route.
  Job job;
  std::string job_key;  // Two cases of a file have the same key if they have the same job.
  std::map<settings::Key, std::string> settings;
  std::optional<double> time_limit;
  bool same_without_layer = false;  // The case shows that the layer changes nothing, so it also passes without it.
  bool has_half_element = false;    // In version 1: a storage buffer ends within an element of its runtime array.

  std::vector<ExpectedValues> values;
  std::vector<ExpectedFile> files;
  std::vector<ExpectedCount> counts;
  std::optional<std::vector<ExpectedFinding>> findings;  // Absent if the test says nothing about them.

  bool expects_contents() const { return !values.empty() || !files.empty(); }
};

struct TestFile {
  std::string about;
  std::vector<Case> cases;
  std::set<std::string> notes;  // What its author should know, though it is no mistake.
};

// Both throw BadTest. `text` is as `read_text_file` gives it. `route` replaces the routes that the file names; if the
// file's kind of pipeline cannot take that route, the result has no cases.
TestFile parse_test(const std::string& file, std::string_view text, std::optional<Route> route = {});
TestFile load_test(const std::filesystem::path& file, std::optional<Route> route = {});

struct FoundTest {
  std::filesystem::path file;
  std::string name;  // The path from the folder that was searched, with no extension.
};

// The file itself, or every test under the folder in order of name.
std::vector<FoundTest> find_tests(const std::filesystem::path& path);

}  // namespace spvguard::runner
