// Sets up the environment in which a test loads the layer.
#include "tests/layer/fixture.h"

#include <dlfcn.h>
#include <spvguard/identity.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace spvguard::test {
namespace {

// It stays loaded, so that what it remembers outlasts each instance.
#define DRIVER_FUNCTION(name) reinterpret_cast<decltype(&(name))>(symbol_in(TEST_DRIVER_LIBRARY, #name))

void assign(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}

}  // namespace

LayerTest::LayerTest() {
  std::vector<std::string> settings{"SPVGUARD", "SPVGUARD_STATUS_FILE", "VK_INSTANCE_LAYERS", "VK_LAYER_SETTINGS_PATH"};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string text = *variable;
    if (text.starts_with("VK_SPVGUARD_")) settings.push_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : settings) set_variable(name, std::nullopt);
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME"}) set_variable(name, folder / "none");
  set_variable("VK_ADD_LAYER_PATH", MANIFEST_FOLDER);
  // Older loaders take the last layer of a name, which would be an installed one. They drop a repeated spelling.
  const char* shared = std::getenv("XDG_DATA_DIRS");
  set_variable("XDG_DATA_DIRS",
               std::string(shared ? shared : "/usr/local/share:/usr/share") + ":" MANIFEST_FOLDER "/../..");
  set_variable("NODEVICE_SELECT", "1");
  set("log_file", folder / "log");
}

LayerTest::~LayerTest() {
  for (const auto& [name, value] : earlier_) assign(name, value);
}

void LayerTest::set_variable(const std::string& name, const std::optional<std::string>& value) {
  const char* now = std::getenv(name.c_str());
  earlier_.try_emplace(name, now != nullptr ? std::optional<std::string>{now} : std::nullopt);
  assign(name, value);
}

void LayerTest::set(const std::string& key, const std::string& value) {
  std::string name = "VK_SPVGUARD_" + key;
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  set_variable(name, value);
}

void LayerTest::use_profile(const std::string& toml) {
  write_file(folder / "profile.toml", toml);
  set("profile", folder / "profile.toml");
}

std::string LayerTest::log() const { return exists(folder / "log") ? read_file(folder / "log") : ""; }

TestDriverTest::TestDriverTest() : driver(*DRIVER_FUNCTION(spvguard_test_driver)()) {
  driver = {};
  set_variable("VK_DRIVER_FILES", TEST_DRIVER_MANIFEST);
  set_variable("SPVGUARD_TEST_DEVICE", std::nullopt);
  set_variable("SPVGUARD_TEST_VALIDATION", std::nullopt);
}

void TestDriverTest::accept_only(const std::vector<Words>& accepted) {
  driver.on_compile = [accepted](WordSpan words) {
    const auto same = [&](const Words& one) { return std::ranges::equal(one, words); };
    return std::ranges::any_of(accepted, same) ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED;
  };
}

void* symbol_in(const char* library, const char* name) {
  void* loaded = dlopen(library, RTLD_NOW);
  void* symbol = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return symbol;
}

const AddressRange* const* TestDriverTest::address_header_of(const void* handle) const {
  const Words& code = driver.code_of(handle).front();
  // It is the only 64-bit constant that points into the driver's memory. The slots' address is made of two halves.
  for (size_t at = 0; at + 1 < code.size(); ++at) {
    const uint64_t number = uint64_t{code[at + 1]} << 32 | code[at];
    for (const auto& [memory, words] : driver.memory) {
      const uint64_t offset = number - reinterpret_cast<uintptr_t>(words.data());
      if (offset < words.size() * sizeof(Word))
        return reinterpret_cast<const AddressRange* const*>(&words.data()[offset / sizeof(Word)]);
    }
  }
  return nullptr;
}

FindingSlot* slot_of(const void* handle) {
  static const auto kFind = DRIVER_FUNCTION(spvguard_test_slot);
  return kFind(reinterpret_cast<uint64_t>(handle));
}

bool hit(const void* handle) {
  FindingSlot* slot = slot_of(handle);
  if (slot == nullptr) return false;
  std::atomic_ref{slot->index_low} = 9;
  std::atomic_ref{slot->length} = 2;
  std::atomic_ref{slot->recorded} = 1;
  ++std::atomic_ref{slot->hits};
  return true;
}

std::string layer_library() { return LAYER_LIBRARY; }

Words shader(const std::string& body, const std::string& declarations, const std::string& stage,
             const std::string& target) {
  static std::atomic<int> made;
  return compile_glsl("#version 460\n" + declarations + "\nlayout(binding = 0) buffer Data" + std::to_string(++made) +
                          " { uint index, values[2], canary, result; };\nvoid main() { " + body + " }\n",
                      stage, target);
}

Words guarded(WordSpan module, Options options, DeviceGuards guards) {
  options.device_guards = guards;
  const Rewritten result = rewrite(module, options);
  EXPECT_TRUE(result.changed()) << result.error;
  return result.words;
}

std::string hash_of(WordSpan module) { return hash_text(hash_words(module)); }

int occurrences(const std::string& text, const std::string& part) {
  int found = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

}  // namespace spvguard::test
