// Cuts a bit field off at the end of its integer, as WGSL does. SPIR-V leaves one that runs past the end undefined.
//
//     bitfieldExtract(x, offset, count)    becomes    o = min(offset, 32); bitfieldExtract(x, o, min(count, 32 - o))
//
// The same goes for bitfieldInsert and for other widths. The offset and the count are read as unsigned.
#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {
namespace {

bool fits(const Module& module, Id offset, Id count, Word width) {
  return all_integers(module, offset, [&](uint64_t first) {
    return first <= width && all_integers(module, count, [&](uint64_t bits) { return bits <= width - first; });
  });
}

}  // namespace

void fix_bitfield_range(PassContext& context) {
  Module& module = context.module;
  const Instructions fields = module.find({spv::OpBitFieldInsert, spv::OpBitFieldSExtract, spv::OpBitFieldUExtract});
  for (Instruction& field : only_scalars_and_vectors(context, fields)) {
    const size_t offset_operand = field.is(spv::OpBitFieldInsert) ? 2 : 1, count_operand = offset_operand + 1;
    const Id offset = field.operand(offset_operand), count = field.operand(count_operand);
    const Word width = module.type(field.type()).width();
    if (fits(module, offset, count, width)) continue;

    Builder b{module, before(field)};
    const Id end = b.splat(offset, width);
    const Id safe_offset = b.glsl(GLSLstd450UMin, b.type_of(offset), {offset, end});
    const Id room = b.convert(b.type_of(count), b.binary(spv::OpISub, end, safe_offset));
    field.set_operand(offset_operand, safe_offset);
    field.set_operand(count_operand, b.glsl(GLSLstd450UMin, b.type_of(count), {count, room}));
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
