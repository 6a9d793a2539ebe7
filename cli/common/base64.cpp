// Sizes the buffers that libb64 writes to.
#include "cli/common/base64.h"

#include <b64/decode.h>
#include <b64/encode.h>

#include <algorithm>
#include <sstream>

namespace spvguard::cli {

std::string to_base64(std::string_view bytes) {
  std::istringstream input{std::string(bytes)};
  std::ostringstream output;
  base64::encoder().encode(input, output);
  std::string text = output.str();
  std::erase(text, '\n');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('=') + 1);
  // libb64 would skip any other character.
  if (std::ranges::any_of(text, [](char letter) { return base64::base64_decode_value(letter) < 0; }))
    return std::nullopt;
  std::string bytes(text.size() / 4 * 3 + 3, '\0');  // With room for the unfinished byte that libb64 writes last.
  bytes.resize(base64::decoder().decode(text.data(), static_cast<int>(text.size()), bytes.data()));
  return bytes;
}

}  // namespace spvguard::cli
