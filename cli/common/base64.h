// Bytes as text, through libb64.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spvguard::cli {

std::string to_base64(std::string_view bytes);
// Nothing if the text has a character that base64 does not.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace spvguard::cli
