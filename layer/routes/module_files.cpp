// Converts between a module's words and the bytes of its file.
#include "layer/routes/module_files.h"

#include <cstring>

#include "layer/os/output.h"
#include "layer/os/read_file.h"
#include "layer/settings/limits.h"

namespace spvguard::layer {
namespace {

constexpr Word kMagic = 0x07230203;

}  // namespace

std::string write_module(const settings::ShaderSettings& resolved, const std::string& name, WordSpan words) {
  const std::string_view bytes{reinterpret_cast<const char*>(words.data()), words.size_bytes()};
  return write_dump(resolved.dump_dir, resolved.allowed_dump_dirs, name, bytes);
}

Replacement read_replacement(const std::string& path) {
  const ReadResult file = read_bytes(path, {.max_bytes = settings::kMaxReplacementBytes, .regular_file_only = true});
  if (!file) return {{}, file.missing ? "" : file.error};
  const std::string& bytes = file.contents;
  if (bytes.empty()) return {{}, "it is empty"};
  if (bytes.size() % sizeof(Word) != 0) return {{}, "it is not binary SPIR-V, whose size is a multiple of 4"};

  Words words(bytes.size() / sizeof(Word));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] == __builtin_bswap32(kMagic)) {
    for (Word& word : words) word = __builtin_bswap32(word);
  }
  return {std::move(words), {}};
}

}  // namespace spvguard::layer
