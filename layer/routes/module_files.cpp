// Converts between a module's words and the bytes of its file.
#include "layer/routes/module_files.h"

#include <vulkan_compat.h>

#include <algorithm>
#include <array>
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
  if (!file) return {{}, file.error};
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

std::string version_doubt(WordSpan replacement, WordSpan original, uint32_t api_version) {
  constexpr auto kNewestByVulkan = std::to_array<Word>({0, 3, 5, 6});
  const auto minor = [](WordSpan module) { return module.size() > 1 ? module[1] >> 8 & 0xFF : 0; };
  const size_t vulkan = std::min<size_t>(VK_API_VERSION_MINOR(api_version), kNewestByVulkan.size() - 1);
  if (minor(replacement) <= std::max(minor(original), kNewestByVulkan.at(vulkan))) return {};
  return "is SPIR-V 1." + std::to_string(minor(replacement)) + ", which is too new for this program; build it as 1." +
         std::to_string(minor(original)) + ", as spvguard edit does";
}

}  // namespace spvguard::layer
