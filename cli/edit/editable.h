// Turns a module into text for a person to edit, and that text into a module that can stand in for it.
#pragma once

#include <spvguard/words.h>

#include <string>

namespace spvguard::cli {

struct Editable {
  std::string text;
  bool is_glsl = false;  // Or else it is assembly.
};

// Gives GLSL if SPIRV-Cross is installed, and its text builds into a module with the same interface. Otherwise it says
// why, and gives assembly. Throws Error.
Editable make_editable(WordSpan module);
Editable as_assembly(WordSpan module);

// The result is valid, has the original's entry points and version of SPIR-V, and uses no binding that the original
// does not. Throws Error, which names `file`.
Words build_replacement(const Editable& edited, const std::string& file, WordSpan original);

// Names the inputs, push constants and capabilities that the original does without. The program may provide them, so
// they are no errors.
void warn_of_new_needs(WordSpan module, WordSpan original);

}  // namespace spvguard::cli
