// The JSON type that the command uses, and how it is printed.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace spvguard::cli {

using Json = nlohmann::ordered_json;

// The result is ASCII, so it is safe on a terminal. Bytes in a string that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace spvguard::cli
