// Replaces NaN with zero in each component of a fragment shader's colours, just before the shader returns.
//
//     return;    becomes    color = mix(color, vec4(0.0), isnan(color)); return;
#include "core/passes/context.h"
#include "core/passes/entry_functions.h"
#include "core/passes/fixes/support/float_controls.h"
#include "core/passes/fixes/support/memory.h"

namespace spvguard::fixes {
namespace {

bool is_built_in(const Module& module, Id variable) {
  const Annotations& annotations = module.annotations();
  return annotations.has(variable, spv::DecorationBuiltIn) ||
         annotations.member_has(module.type_of(variable).pointee(), 0, spv::DecorationBuiltIn);
}

void replace_nans(Builder& b, const MemoryView& view, TypeContains& has_float) {
  const Type type = view.type();
  b.module().budget().spend(Budget::kLookUp);
  if (!has_float(type)) return;
  const Budget::DepthGuard depth_guard(b.module().budget());
  const auto visit = [&](Id index) { replace_nans(b, view.part(b.module(), index), has_float); };
  if (type.scalar().is_float()) {
    const Id pointer = view.pointer(b), colour = b.load(pointer);
    const Id workable = type.is_storage_only() ? b.convert(b.widened_type(type), colour) : colour;
    b.store(pointer, b.convert(type, zero_if_nan(b, workable)));
  } else if (const auto length = type.length()) {
    for (Word index = 0; index < *length; ++index) visit(b.u32(index));
  } else {
    const Id specialized_length = length_of(b, type);
    b.loop(b.u32(0), specialized_length, b.u32(1), visit);
  }
}

}  // namespace

void fix_nan_output(PassContext& context) {
  TypeContains has_float([](Type type) { return type.is_float(); });
  edit_fragment_outputs(context.module, [&](Builder& b, Id output) {
    const Type type = b.type_of(output).pointee();
    if (!has_float(type) || is_built_in(context.module, output)) return;
    replace_nans(b, {output, type}, has_float);
    context.count_changes();
  });
}

}  // namespace spvguard::fixes
