// Which seeds a property test tries, as README.md's variables say.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace spvguard::property {

inline std::optional<uint64_t> number_from_environment(const char* name) {
  const char* text = std::getenv(name);
  if (!text || !*text) return std::nullopt;
  std::istringstream stream(text);
  uint64_t number = 0;
  if (!(stream >> number) || !stream.eof()) throw std::runtime_error(std::string(name) + " must be a whole number");
  return number;
}

struct Seeds {
  explicit Seeds(uint64_t count) : quick_count(count) {}

  bool go_on_after(uint64_t count) const {
    if (count == 0) return true;
    return seconds ? std::chrono::steady_clock::now() < end : !is_single && count < quick_count;
  }

  const uint64_t quick_count;
  const std::optional<uint64_t> chosen = number_from_environment("SPVGUARD_PROPERTY_SEED"),
                                seconds = number_from_environment("SPVGUARD_PROPERTY_SECONDS");
  const uint64_t first = chosen.value_or(0);
  const bool is_single = chosen && !seconds;
  const std::chrono::steady_clock::time_point end =
      std::chrono::steady_clock::now() + std::chrono::seconds(seconds.value_or(0));
};

}  // namespace spvguard::property
