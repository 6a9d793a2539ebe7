// A netstring is a length in decimal, a colon, that many bytes, and a comma.
#include "layer/findings/messages.h"

#include <charconv>

namespace spvguard {
namespace {

std::string netstring(const std::string& bytes) { return std::to_string(bytes.size()) + ':' + bytes + ','; }

Decoded take_netstring(std::string_view& bytes, std::string_view& contents, size_t max_bytes) {
  constexpr size_t kMostDigits = 20;
  if (bytes.empty()) return Decoded::Incomplete;
  size_t size = 0;
  const auto [end, error] = std::from_chars(bytes.data(), bytes.data() + bytes.size(), size);
  const auto digits = static_cast<size_t>(end - bytes.data());
  if (error != std::errc{} || size > max_bytes || digits > kMostDigits) return Decoded::Garbled;
  if (digits < bytes.size() && *end != ':') return Decoded::Garbled;
  if (bytes.size() < digits + size + 2) return Decoded::Incomplete;
  if (bytes[digits + 1 + size] != ',') return Decoded::Garbled;
  contents = bytes.substr(digits + 1, size);
  bytes.remove_prefix(digits + size + 2);
  return Decoded::Whole;
}

}  // namespace

std::string encode(const Message& message) {
  std::string fields;
  for (const std::string& field : message) fields += netstring(field);
  return netstring(fields);
}

Decoded take_message(std::string_view& bytes, Message& message, size_t max_bytes) {
  std::string_view fields, field;
  if (const Decoded outer = take_netstring(bytes, fields, max_bytes); outer != Decoded::Whole) return outer;
  for (message.clear(); !fields.empty(); message.emplace_back(field)) {
    if (take_netstring(fields, field, max_bytes) != Decoded::Whole) return Decoded::Garbled;
  }
  return Decoded::Whole;
}

}  // namespace spvguard
