// The messages between the layer and the command. Each is a list of fields, which may hold any bytes.
//
// A request of `spvguard live` is kLiveProtocol, a verb and its arguments. The reply is an outcome, and then:
//
//   about                the program's name, its process id, the device, the uses in the last frames, `replace_dir`
//   list                 an encoded SeenModule for each module that the program holds
//   code HASH            the application's code
//   set KEY=VALUE...     sentences for the user, once the change is on the screen
//   reset                the same, after forgetting every `set`
//   try KEY=VALUE...     as `set`, until the next `try` or the end of the connection
//   trial PROFILE        the same for a profile's text, in place of all other settings that can change
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

using Message = std::vector<std::string>;

inline constexpr const char* kLiveProtocol = "spvguard live 1";

// After kFailed, a part of the change is in force. After kRefused none is, and one sentence says why.
inline constexpr const char *kDone = "done", *kFailed = "failed", *kRefused = "refused";

// A netstring of netstrings.
std::string encode(const Message& message);

enum class Decoded : uint8_t { Whole, Incomplete, Garbled };

// Takes one message off the front of `bytes`, if a whole one is there. One of more than `max_bytes` is garbled.
Decoded take_message(std::string_view& bytes, Message& message, size_t max_bytes = SIZE_MAX / 2);

}  // namespace spvguard
