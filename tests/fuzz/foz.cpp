// The reader of Fossilize archives. An input is an archive, and the mutator changes an entry beneath its compression
// and checksum.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <sstream>
#include <vector>

#include "cli/modules/fossilize.h"
#include "tests/fuzz/fuzzer.h"

namespace spvguard::fuzz {
namespace {

constexpr size_t kFileHeaderSize = 16, kNameSize = 40;
constexpr uint32_t kRaw = 1, kDeflated = 2;

struct Fields {
  uint32_t stored_size, format, checksum, decoded_size;
};

struct Entry {
  size_t start;  // Of its fields.
  Fields fields;
  std::string_view stored;
};

Bytef* bytes_of(std::string& text) { return reinterpret_cast<Bytef*>(text.data()); }
const Bytef* bytes_of(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

std::vector<Entry> entries_of(std::string_view archive) {
  std::vector<Entry> entries;
  for (size_t start = kFileHeaderSize + kNameSize; start + sizeof(Fields) <= archive.size();) {
    Fields fields{};
    std::memcpy(&fields, &archive[start], sizeof(fields));
    entries.push_back({start, fields, archive.substr(start + sizeof(fields), fields.stored_size)});
    start += sizeof(fields) + entries.back().stored.size() + kNameSize;
  }
  return entries;
}

std::string payload_of(const Entry& entry, size_t max_size) {
  std::string payload(max_size, '\0');
  uLongf size = max_size;
  const bool inflated = entry.fields.format == kDeflated &&
                        uncompress(bytes_of(payload), &size, bytes_of(entry.stored), entry.stored.size()) == Z_OK;
  return inflated ? payload.substr(0, size) : std::string(entry.stored);
}

std::string packed(std::string_view payload, Dice& dice) {
  const uint32_t format = dice.one_in(4) ? kDeflated : kRaw;
  std::string stored(payload);
  if (format == kDeflated) {
    uLongf size = compressBound(payload.size());
    stored.resize(size);
    compress(bytes_of(stored), &size, bytes_of(payload), payload.size());
    stored.resize(size);
  }
  const auto checksum = static_cast<uint32_t>(dice.one_in(2) ? crc32_z(0, bytes_of(stored), stored.size()) : 0);
  const Fields fields{static_cast<uint32_t>(stored.size()), format, checksum, static_cast<uint32_t>(payload.size())};
  return std::string(reinterpret_cast<const char*>(&fields), sizeof(fields)) + stored;
}

void mutate_bytes(std::string& text, size_t start, size_t size) {
  std::string part = text.substr(start, size);
  size = part.size();
  part.resize(size + 64);
  part.resize(LLVMFuzzerMutate(bytes_of(part), size, part.size()));
  text.replace(start, size, part);
}

// Changes the JSON's text, one of its values, or the varints after it.
void mutate_payload(std::string& payload, Dice& dice) {
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"0", "4", "-1", "-4", "4.5", "1e300", "-1e300", "67108864", "67108868", "4294967296", "18446744073709551615",
       "18446744073709551616", "null", "true", "[]", "{}", R"("")", R"("AAAAAA==")", R"("\u0000")"});
  const size_t json_size = std::min(payload.find('\0'), payload.size());
  const size_t colon = payload.find(':', dice.below(json_size + 1));
  if (colon < json_size && dice.one_in(3)) {
    const std::string value = dice.one_in(3) ? std::to_string(dice.below(64)) : std::string(dice.pick(kValues));
    payload.replace(colon + 1, payload.find_first_of(",}", colon) - colon - 1, value);
  } else if (json_size < payload.size() && dice.one_in(2)) {
    mutate_bytes(payload, json_size + 1, std::string::npos);
  } else {
    mutate_bytes(payload, 0, json_size);
  }
}

}  // namespace
}  // namespace spvguard::fuzz

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace spvguard::fuzz;
  Dice dice(seed);
  const std::vector<Entry> entries = entries_of(as_text(data, size));
  if (entries.empty() || dice.one_in(4)) return LLVMFuzzerMutate(data, size, max_size);
  const Entry& entry = dice.pick(entries);
  std::string payload = payload_of(entry, max_size), archive(as_text(data, size));
  mutate_payload(payload, dice);
  archive.replace(entry.start, sizeof(Fields) + entry.stored.size(), packed(payload, dice));
  return archive.copy(reinterpret_cast<char*>(data), max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace spvguard::cli;
  using spvguard::fuzz::require;
  std::istringstream archive{std::string(spvguard::fuzz::as_text(data, size))};
  std::set<std::string> keys;
  const ArchiveEnd end = read_fossilize_archive(archive, [&](const ArchivedModule& module) {
    require(keys.insert(module.key).second, "a key is read once", module.key);
    require(module.error.empty() || module.words.empty(), "a damaged entry gives no code");
    require(module.words.size() <= kMaxFossilizeEntryBytes / sizeof(spvguard::Word), "the code is within the limit");
  });
  require(!end.cut_off || end.error.empty(), "an archive is not both cut off and damaged");
  return 0;
}
