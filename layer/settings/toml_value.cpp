// Quotes strings with toml++.
#include "layer/settings/toml_value.h"

#include <sstream>

#include "layer/os/text.h"
#include "layer/settings/toml.h"

namespace spvguard::settings {
namespace {

std::string toml_string(const std::string& text) {
  const toml::value<std::string> value{printable(text)};
  std::ostringstream stream;
  stream.exceptions(std::ios::badbit);  // Or the stream would swallow std::bad_alloc, and give half the text.
  stream << toml::toml_formatter{value, toml::format_flags::allow_unicode_strings};
  return stream.str();
}

}  // namespace

std::string toml_value(const std::vector<std::string>& items) {
  if (items.size() == 1) return toml_string(items.front());
  // toml++ would break a long array into lines, and this text also goes into the log.
  std::vector<std::string> strings;
  strings.reserve(items.size());
  for (const std::string& item : items) strings.push_back(toml_string(item));
  return "[" + join(strings, ", ") + "]";
}

}  // namespace spvguard::settings
