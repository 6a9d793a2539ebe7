// How people and profiles tell one shader from another.
#pragma once

#include <spvguard/stage.h>
#include <spvguard/words.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

struct EntryPointName {
  std::string name;
  Stage stage = Stage::Other;
  bool operator==(const EntryPointName&) const = default;
};

struct Identity {
  uint64_t hash = 0;
  // The name that the producer embedded, as DXVK and vkd3d-proton do, or else the source file's. May be empty.
  std::string name;
  std::vector<EntryPointName> entry_points;
};

// It reads no more of the module than it must. Input that is not a module still gets a hash.
Identity identify(WordSpan module);

// XXH3-64 of the words.
uint64_t hash_words(WordSpan words);

// Sixteen lower-case hexadecimal digits.
std::string hash_text(uint64_t hash);

}  // namespace spvguard
