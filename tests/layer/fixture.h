// Fixtures that load the layer, and small shaders to give it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spvguard/rewrite.h>

#include <map>
#include <optional>
#include <string>

#include "tests/layer/driver/driver.h"
#include "tests/layer/gpu.h"
#include "tests/support/files.h"
#include "tests/support/spirv.h"

namespace spvguard::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Shields a test from the user's settings, and sends the layer's log to a file. It runs on the real driver.
class LayerTest : public testing::Test {
 protected:
  LayerTest();
  ~LayerTest() override;

  // Each holds for instances that are created afterwards, until the end of the test.
  void set_variable(const std::string& name, const std::optional<std::string>& value);
  void set(const std::string& key, const std::string& value);
  void use_profile(const std::string& toml);

  std::string log() const;

  ScratchFolder folder;

 private:
  std::map<std::string, std::optional<std::string>> earlier_;
};

// The same on the test driver.
class TestDriverTest : public LayerTest {
 protected:
  TestDriverTest();

  // Makes compiling fail for all code but this.
  void accept_only(const std::vector<Words>& accepted);

  // Where a module's or pipeline's code reads the address of the current table of buffers. Null if it reads none.
  const AddressRange* const* address_header_of(const void* handle) const;

  Driver& driver;
};

// For a module, pipeline, shader object or binary of the test driver, with one site. Null if it does not report.
FindingSlot* slot_of(const void* handle);

// Does what a GPU would on an overrun in that code, and says whether there was a slot to count it in.
bool hit(const void* handle);

// Finds a symbol in a library, which then stays loaded.
void* symbol_in(const char* library, const char* name);

std::string layer_library();

// Each call gives a module with a new hash, since the layer says most things once in a process. `declarations` and
// `body` are GLSL; kBuffer's members are declared already.
Words shader(const std::string& body, const std::string& declarations = "", const std::string& stage = "comp",
             const std::string& target = "vulkan1.0");

// With kBuffer at binding 0 this reads one past the array, where the canary is.
inline Words overrun() { return shader("result = values[index];"); }

// Reads from the runtime array of buffers at binding 1.
inline Words indexes_runtime_array(const std::string& more = "") {
  return shader("result = buffers[index].first;" + more,
                "#extension GL_EXT_nonuniform_qualifier : require\n"
                "layout(binding = 1) buffer Element { uint first; } buffers[];",
                "comp", "vulkan1.2");
}

// Reads word `index` behind the address in `values`.
inline Words follows_an_address(const std::string& result = "Words(uvec2(values[0], values[1])).a[index]") {
  return shader("result = " + result + ";",
                "#extension GL_EXT_buffer_reference : require\n"
                "#extension GL_EXT_buffer_reference_uvec2 : require\n"
                "layout(buffer_reference, buffer_reference_align = 8) buffer Words { uint a[]; };"
                "layout(buffer_reference, buffer_reference_align = 8) buffer Link { Words to; };",
                "comp", "vulkan1.2");
}

inline constexpr VkPhysicalDeviceVulkan12Features kAddressFeatures{
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
    .timelineSemaphore = VK_TRUE,
    .bufferDeviceAddress = VK_TRUE};

inline constexpr Word kCanary = 77, kLastValue = 11;
inline const Words kBuffer = {/*index*/ 2, /*values*/ 10, kLastValue, kCanary, /*result*/ 5};
inline constexpr size_t kResult = 4;

inline constexpr VkPhysicalDeviceShaderModuleIdentifierFeaturesEXT kIdentifierFeature{
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_FEATURES_EXT, nullptr, VK_TRUE};

// What the test driver guards under the default settings.
inline constexpr DeviceGuards kUsualGuards{.storage = true, .harmless_overreads = true};

// The module as the core rewrites it. The rewrite must change it.
Words guarded(WordSpan module, Options options = {}, DeviceGuards guards = kUsualGuards);

std::string hash_of(WordSpan module);
int occurrences(const std::string& text, const std::string& part);

}  // namespace spvguard::test
