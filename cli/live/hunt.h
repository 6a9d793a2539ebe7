// The search of `spvguard live hunt`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace spvguard::cli {

// What the user sees while some shaders are hidden.
enum class Sight : uint8_t {
  ObjectGone,
  ObjectThere,
  Nothing,  // The picture is spoilt, since one of those shaders makes all of it, as the last pass does.
};

// Finds the one of `count` shaders whose hiding takes the object away. It has been seen to do so alone. That takes
// about log2(count) looks, and as many again for each shader that spoils the picture.
std::optional<size_t> hunt(size_t count, const std::function<Sight(const std::vector<size_t>& hidden)>& look);

}  // namespace spvguard::cli
