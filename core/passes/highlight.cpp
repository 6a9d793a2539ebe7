// Overwrites a colour just before the shader returns. The rest of the shader still runs, so cut-outs keep their shape.
//
//     return;    becomes    colour = vec4(1.0, 0.0, 1.0, 1.0); return;
#include "core/passes/highlight.h"

#include <algorithm>
#include <array>

#include "core/passes/entry_functions.h"

namespace spvguard {
namespace {

constexpr std::array kMagenta{1.0, 0.0, 1.0, 1.0};

Type colour_type(const Module& module, Id output) { return module.type_of(output).pointee().innermost(); }

// Nothing for an output that is no colour of floats. The second colour of dual-source blending is none.
std::optional<Word> colour_location(const Module& module, Id output) {
  const bool is_second = module.annotations().value(output, spv::DecorationIndex).value_or(0) != 0;
  if (is_second || !colour_type(module, output).scalar().is_float()) return std::nullopt;
  return module.annotations().value(output, spv::DecorationLocation);
}

void paint(Builder& b, Id output) {
  const Type type = colour_type(b.module(), output);
  const Word first = b.module().annotations().value(output, spv::DecorationComponent).value_or(0);
  Words parts;
  for (Word i = 0; i < type.components(); ++i)
    parts.push_back(b.float_constant(b.float_type(), kMagenta.at((first + i) % kMagenta.size())));
  const Id colour = type.is_vector() ? b.construct(b.shaped_like(type, b.float_type()), parts) : parts[0];
  Id pointer = output;
  while (b.type_of(pointer).pointee().is(spv::OpTypeArray)) pointer = b.access_chain(pointer, {b.u32(0)});
  b.store(pointer, b.convert(type, colour));
}

}  // namespace

void highlight(PassContext& context) {
  Module& module = context.module;
  Word lowest = UINT32_MAX;
  edit_fragment_outputs(module, [&](Builder&, Id output) {
    lowest = std::min(lowest, colour_location(module, output).value_or(lowest));
  });
  edit_fragment_outputs(module, [&](Builder& b, Id output) {
    if (colour_location(module, output) != lowest) return;
    paint(b, output);
    context.result.highlighted = true;
  });
  module.repair_blocks();
}

}  // namespace spvguard
