// The facts about a program and its device that a profile's conditions are matched against.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layer/os/environment.h"

namespace spvguard::settings {

// From VkApplicationInfo.
struct Application {
  std::string name, engine;
  uint32_t version = 0, engine_version = 0;
};

// From VkPhysicalDeviceProperties and VkPhysicalDeviceDriverProperties.
struct Device {
  uint32_t vendor_id = 0;
  uint32_t driver_id = 0;  // A VkDriverId, or 0 if the device does not say.
  uint32_t driver_version = 0;
};

// A condition on a fact that is missing here is false.
struct Context {
  std::vector<std::string> executables;  // The program's file names, best first: under Wine, the game's .exe.
  std::string steam_app_id;
  std::optional<Application> application;
  std::optional<Device> device;
};

// The context of a program with this command line, before it creates a Vulkan instance.
Context program_context(const std::vector<std::string>& arguments, const Environment& environment);

// The same for this process.
Context current_context();

}  // namespace spvguard::settings
