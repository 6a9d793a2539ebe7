// Decodes Fossilize's "StreamArchive" format, which its fossilize_db.cpp describes.
#include "cli/modules/fossilize.h"

#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <unordered_set>

#include "cli/common/base64.h"

namespace spvguard::cli {
namespace {

constexpr size_t kFileHeaderSize = 16;
constexpr int kOldestVersion = 5, kNewestVersion = 6;
constexpr size_t kTagDigits = 24, kKeyDigits = 16, kNameSize = kTagDigits + kKeyDigits;
constexpr size_t kEntryHeaderSize = kNameSize + 4 * sizeof(uint32_t);
constexpr std::string_view kShaderModuleTag = "0000000000000004";  // Fossilize reads the tag's last 16 digits.
constexpr uint32_t kRaw = 1, kDeflated = 2;
constexpr size_t kMostJsonValues = 1 << 12;  // Beside the code, a module's JSON has a handful of numbers.
constexpr size_t kBestDeflateRatio = 1032;

constexpr const char* kNoMemory = "there is not enough memory for the entry";

struct DamagedEntry : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct EntryHeader {
  bool is_shader_module;
  std::string key;
  uint32_t stored_size, format, checksum, decoded_size;
};

uint32_t little_endian(std::string_view bytes) {
  uint32_t value = 0;
  for (size_t byte = 0; byte < sizeof(value); ++byte) value |= uint32_t{static_cast<uint8_t>(bytes[byte])} << 8 * byte;
  return value;
}

EntryHeader parse_header(std::string_view bytes) {
  const auto field = [&](size_t index) { return little_endian(bytes.substr(kNameSize + index * sizeof(uint32_t))); };
  return {bytes.substr(0, kTagDigits).ends_with(kShaderModuleTag),
          std::string(bytes.substr(kTagDigits, kKeyDigits)),
          field(0),
          field(1),
          field(2),
          field(3)};
}

// Returns fewer than `size` bytes at the end of the stream.
std::string take_bytes(std::istream& stream, size_t size) {
  std::string bytes(size, '\0');
  stream.read(bytes.data(), static_cast<std::streamsize>(size));
  bytes.resize(stream.gcount());
  return bytes;
}

// Leaves the stream where it was if there is no memory for that many bytes.
std::optional<std::string> try_to_take_bytes(std::istream& stream, size_t size) {
  try {
    return take_bytes(stream, size);
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

std::string unpack(const EntryHeader& header, std::string stored) {
  const auto* bytes = reinterpret_cast<const Bytef*>(stored.data());
  if (header.checksum != 0 && crc32_z(0, bytes, stored.size()) != header.checksum) {
    throw DamagedEntry("the entry's checksum is wrong");
  }
  if (header.format == kRaw) return stored;
  if (header.format != kDeflated)
    throw DamagedEntry("the entry has the unknown format " + std::to_string(header.format));
  // The stated size is not trusted beyond what deflate can achieve. Otherwise an archive of many tiny entries could
  // make us allocate and zero 64 MiB for each.
  std::string payload(std::min<uint64_t>(header.decoded_size, uint64_t{kBestDeflateRatio} * stored.size()), '\0');
  uLongf size = payload.size();
  if (uncompress(reinterpret_cast<Bytef*>(payload.data()), &size, bytes, stored.size()) != Z_OK ||
      size != header.decoded_size) {
    throw DamagedEntry("the entry does not decompress to its stated size");
  }
  return payload;
}

Words decode_varints(std::string_view bytes, size_t word_count) {
  Words words;
  words.reserve(std::min(word_count, bytes.size()));
  uint64_t value = 0;
  unsigned shift = 0;
  for (const char byte : bytes) {
    value |= uint64_t{static_cast<uint8_t>(byte) & 0x7fU} << shift;
    if (shift >= 32 || value > UINT32_MAX) throw DamagedEntry("the entry's code has a word of more than 32 bits");
    shift += 7;
    if (byte & 0x80) continue;
    if (words.size() == word_count) throw DamagedEntry("the entry's code is longer than its stated size");
    words.push_back(static_cast<Word>(value));
    value = shift = 0;
  }
  if (shift != 0 || words.size() != word_count) throw DamagedEntry("the entry's code does not have its stated size");
  return words;
}

Words decode_base64(std::string_view text, size_t word_count) {
  const std::optional<std::string> decoded = from_base64(text.substr(0, text.find('=')));
  if (!decoded) throw DamagedEntry("the entry's code is not base64");
  const std::string& bytes = *decoded;
  if (bytes.size() != word_count * sizeof(Word)) throw DamagedEntry("the entry's code does not have its stated size");
  Words words(word_count);
  for (size_t word = 0; word < word_count; ++word) {
    words[word] = little_endian(std::string_view(bytes).substr(word * sizeof(Word)));
  }
  return words;
}

// nlohmann/json would also cast a floating-point number to an integer, which is undefined if it is out of range.
uint64_t whole_number(const nlohmann::json& module, const std::string& name) {
  if (!module.at(name).is_number_integer()) throw DamagedEntry("the entry's " + name + " is not a whole number");
  return module.at(name);
}

// The payload starts with JSON. Usually a NUL follows, and then the code as varints at an offset that the JSON gives.
// The other form has the code inside the JSON, as base64.
Words decode_payload(std::string_view payload) {
  const std::string_view text = payload.substr(0, payload.find('\0'));
  const std::string_view varints = payload.substr(std::min(text.size() + 1, payload.size()));
  // A tree of JSON values takes many times the memory of its text. Only a base64 string can be large.
  if (static_cast<size_t>(std::ranges::count_if(text, [](char c) { return c == ',' || c == '[' || c == '{'; })) >
      kMostJsonValues) {
    throw DamagedEntry("the entry's JSON is too complex for a shader module");
  }
  const nlohmann::json json = nlohmann::json::parse(text);
  const nlohmann::json& modules = json.at("shaderModules");
  if (!modules.is_object() || modules.size() != 1)
    throw DamagedEntry("the entry does not hold exactly one shader module");
  const nlohmann::json& module = modules.front();

  const uint64_t code_size = whole_number(module, "codeSize");
  if (code_size % sizeof(Word) != 0 || code_size > kMaxFossilizeEntryBytes) {
    throw DamagedEntry("the entry's code has the impossible size " + std::to_string(code_size));
  }
  if (!module.contains("varintOffset")) {
    return decode_base64(module.at("code").get_ref<const std::string&>(), code_size / sizeof(Word));
  }
  const uint64_t offset = whole_number(module, "varintOffset"), size = whole_number(module, "varintSize");
  if (offset > varints.size() || size > varints.size() - offset) throw DamagedEntry("the entry's code lies outside it");
  return decode_varints(varints.substr(offset, size), code_size / sizeof(Word));
}

ArchivedModule decode_entry(const EntryHeader& header, std::string stored) {
  try {
    return {header.key, decode_payload(unpack(header, std::move(stored)))};
  } catch (const DamagedEntry& damage) {
    return {header.key, {}, damage.what()};
  } catch (const nlohmann::json::exception&) {
    return {header.key, {}, "the entry's JSON does not describe a shader module"};
  } catch (const std::bad_alloc&) {
    return {header.key, {}, kNoMemory};
  }
}

std::string file_header_error(std::string_view header) {
  if (!header.starts_with(kFossilizeMagic.substr(0, header.size()))) return "not a Fossilize archive";
  if (header.size() < kFileHeaderSize) return "truncated: the Fossilize header is incomplete";
  const int version = static_cast<uint8_t>(header.back());
  if (version >= kOldestVersion && version <= kNewestVersion) return "";
  return "a Fossilize archive of version " + std::to_string(version) + "; only versions 5 and 6 can be read";
}

}  // namespace

ArchiveEnd read_fossilize_archive(std::istream& archive, const std::function<void(ArchivedModule)>& visit) {
  if (std::string error = file_header_error(take_bytes(archive, kFileHeaderSize)); !error.empty()) {
    return {.error = std::move(error)};
  }
  const auto ended = [&](bool cut_off) { return ArchiveEnd{cut_off, archive.bad() ? "reading it failed" : ""}; };
  std::unordered_set<std::string> keys;  // Of entries with the same key, the first counts.
  for (uint64_t offset = kFileHeaderSize;;) {
    const std::string bytes = take_bytes(archive, kEntryHeaderSize);
    if (bytes.size() < kEntryHeaderSize) return ended(!bytes.empty());
    if (!std::ranges::all_of(bytes.substr(0, kNameSize), [](unsigned char c) { return std::isxdigit(c) != 0; })) {
      return {.error = "damaged: no entry starts at byte " + std::to_string(offset)};
    }
    const EntryHeader header = parse_header(bytes);
    offset += kEntryHeaderSize + header.stored_size;

    const bool wanted = header.is_shader_module && keys.insert(header.key).second;
    const bool fits = std::max(header.stored_size, header.decoded_size) <= kMaxFossilizeEntryBytes;
    if (auto stored = wanted && fits ? try_to_take_bytes(archive, header.stored_size) : std::nullopt) {
      if (stored->size() < header.stored_size) return ended(true);
      visit(decode_entry(header, std::move(*stored)));
      continue;
    }
    if (archive.ignore(header.stored_size).gcount() < header.stored_size) return ended(true);
    if (wanted) {
      const std::string limit = std::to_string(kMaxFossilizeEntryBytes >> 20) + " MiB";
      visit({header.key, {}, fits ? kNoMemory : "the entry is over the limit of " + limit});
    }
  }
}

}  // namespace spvguard::cli
