// Reads the shader modules of a Fossilize stream archive (.foz), holding one entry in memory at a time.
#pragma once

#include <spvguard/words.h>

#include <cstdint>
#include <functional>
#include <istream>
#include <string>
#include <string_view>

namespace spvguard::cli {

inline constexpr std::string_view kFossilizeMagic =
    "\x81"
    "FOSSILIZEDB";

// The most that an entry may take, stored or decoded. Real ones stay under a few MiB.
inline constexpr uint32_t kMaxFossilizeEntryBytes = 64U << 20;

struct ArchivedModule {
  std::string key;  // Fossilize's own hash, in 16 hexadecimal digits.
  Words words;
  std::string error;  // Why this entry cannot be read. The entries after it still can.
};

struct ArchiveEnd {
  bool cut_off = false;  // The last entry is incomplete, as when a game is killed while it records.
  std::string error;     // Why the archive cannot be read any further.
};

ArchiveEnd read_fossilize_archive(std::istream& archive, const std::function<void(ArchivedModule)>& visit);

}  // namespace spvguard::cli
