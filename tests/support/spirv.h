// Makes and inspects modules for tests. Whatever cannot be assembled or compiled throws.
#pragma once

#include <spvguard/words.h>

#include <string>
#include <string_view>

namespace spvguard::test {

// `target` is an environment as the Khronos tools name it: vulkan1.0, vulkan1.1spv1.4, vulkan1.3.
Words assemble(const std::string& text, const std::string& target = "vulkan1.2");

// `stage` is glslang's file ending: comp, vert, frag, mesh, rgen. `flags` are more arguments for glslang.
Words compile_glsl(const std::string& source, const std::string& stage = "comp",
                   const std::string& target = "vulkan1.2", const std::string& flags = "");

std::string disassemble(WordSpan module);

// The validator's complaint under the oldest Vulkan that takes the module's version; empty if it has none.
std::string validation_error(WordSpan module);

// How often `token` appears as a whole word in the disassembly.
int count(WordSpan module, std::string_view token);

std::string_view as_bytes(WordSpan module);
Words as_words(std::string_view bytes);

}  // namespace spvguard::test
