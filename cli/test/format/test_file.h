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

// Everything that the runner does on the device for one case: the shaders, their resources, and one command.
struct Job {
  Target target;
  std::vector<Shader> shaders;
  PipelineKind kind = PipelineKind::Compute;
  Route route = Route::Module;
  Descriptors descriptors = Descriptors::Sets;
  std::vector<std::string> requirements;  // Features and extensions; `a|b` is the first that the device has.

  std::vector<Resource> resources;
  Values push_constants;
  std::map<uint32_t, Bytes> specialization;

  std::array<uint32_t, 3> counts{1, 1, 1};  // Workgroups, rays, or vertices and instances.
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  uint32_t patch_size = 3;

  bool has(Stage stage) const;
  bool draws() const { return kind == PipelineKind::Vertices || kind == PipelineKind::Meshes; }
  bool uses_shader_objects() const { return route == Route::ShaderObject || route == Route::LinkedShaderObjects; }
  bool uses_descriptor_buffers() const { return descriptors == Descriptors::Buffers; }
  bool uses_heap_mappings() const { return descriptors >= Descriptors::PushAddresses; }
  bool uses_addresses() const;
  std::optional<size_t> find(std::string_view resource) const;
};

struct ExpectedValues {
  int line = 0;
  size_t resource = 0, offset = 0;
  Values values;
  double tolerance = 0;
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

  std::vector<ExpectedValues> values;
  std::vector<ExpectedCount> counts;
  std::optional<std::vector<ExpectedFinding>> findings;  // Absent if the test says nothing about them.
};

struct TestFile {
  std::string about;
  std::vector<Case> cases;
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
