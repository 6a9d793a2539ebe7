// Reads the shape and layout from the instructions of SPV_KHR_cooperative_matrix and SPV_NV_cooperative_matrix.
#include "core/passes/bounds/matrix_extents.h"

#include "core/analysis/pointer_paths.h"
#include "core/passes/bounds/guard.h"

namespace spvguard::bounds {
namespace {

// Whether the pass can bound the array that the path ends in.
bool has_own_bound(PassContext& context, const Path& path, Word element_bytes) {
  const Step* step = path.last;
  if (!step || !step->container.is_array() || path.is_untyped()) return false;
  // Programs let a matrix run on through the rows of an array of arrays. And drivers differ on an array with padding.
  if (step->previous && step->previous->container.is_array()) return false;
  if (context.module.annotations().value(step->container, spv::DecorationArrayStride).value_or(element_bytes) !=
      element_bytes)
    return false;

  const bool is_address = path.storage_class == spv::StorageClassPhysicalStorageBuffer;
  const bool is_local = path.storage_class == spv::StorageClassWorkgroup;
  const Policy policy = context.options.bounds[is_local ? MemoryClass::Local : MemoryClass::Storage];
  // That robustness keeps the elements that are in range, which a guard could not.
  const bool is_robust = !is_local && !is_address && context.options.left_to_driver.cooperative_matrices;
  return (policy == Policy::Zero || policy == Policy::Clamp) && !is_robust;
}

}  // namespace

std::optional<MatrixLines> MatrixLines::of(const Module& module, const Instruction& access) {
  const bool is_nv = access.is(spv::OpCooperativeMatrixLoadNV, spv::OpCooperativeMatrixStoreNV);
  if (!is_nv && !access.is(newer::OpCooperativeMatrixLoadKHR, newer::OpCooperativeMatrixStoreKHR)) return std::nullopt;
  const size_t rest = access.type() ? 1 : 2;
  const Type pointer = module.type_of(access.operand(0));
  if (access.operand_count() < rest + 2 || !pointer.is(spv::OpTypePointer)) return std::nullopt;

  const Instruction& layout = module.definition(access.operand(is_nv ? rest + 1 : rest));
  const std::optional<uint64_t> number = module.constant_value(layout.id());
  const bool by_columns = layout.is(spv::OpConstantTrue) || number == uint64_t{1};
  if (!by_columns && !layout.is(spv::OpConstantFalse) && number != uint64_t{0}) return std::nullopt;

  const Type matrix = access.type() ? module.type(access.type()) : module.type_of(access.operand(1));
  const Type element = pointer.pointee();
  const Id rows = matrix.declaration().operand(2), columns = matrix.declaration().operand(3);
  const MatrixLines lines{by_columns ? columns : rows, by_columns ? rows : columns,
                          access.operand(is_nv ? rest : rest + 1), matrix.element().width() / 8,
                          element.width() / 8 * element.components()};
  const bool is_of_numbers =
      element.scalar().is(spv::OpTypeInt, spv::OpTypeFloat) && lines.component_bytes != 0 && lines.element_bytes != 0;
  return is_of_numbers && module.type_of(lines.stride).width() <= 32 ? std::optional(lines) : std::nullopt;
}

Id MatrixLines::further_elements(Builder& b) const {
  const Type word = b.uint_type();
  const auto apply = [&](Op op, Id left, Id right) { return b.emit(op, word, {left, right}); };
  const Id line_bytes = apply(spv::OpIMul, line_length, b.u32(component_bytes));
  const Id in_last_line = apply(spv::OpUDiv, apply(spv::OpISub, line_bytes, b.u32(1)), b.u32(element_bytes));
  const Id longest_stride = apply(spv::OpUDiv, b.u32(INT32_MAX), lines);
  const Id step = b.glsl(GLSLstd450UMin, word, {widen(b, stride), longest_stride});
  return apply(spv::OpIAdd, apply(spv::OpIMul, apply(spv::OpISub, lines, b.u32(1)), step), in_last_line);
}

MatrixProbes probe_matrices(PassContext& context) {
  Module& module = context.module;
  const Instructions accesses = module.find({spv::OpCooperativeMatrixLoadNV, spv::OpCooperativeMatrixStoreNV,
                                             newer::OpCooperativeMatrixLoadKHR, newer::OpCooperativeMatrixStoreKHR});
  MatrixProbes probes;
  if (accesses.empty()) return probes;
  PointerPaths paths(module);
  for (Instruction& access : accesses) {
    const std::optional<MatrixLines> lines = MatrixLines::of(module, access);
    const Instruction& chain = module.definition(access.operand(0));
    if (!lines || !chain.is(spv::OpAccessChain, spv::OpInBoundsAccessChain) || chain.operand_count() < 2) continue;
    const Path& path = paths.of(chain.id());
    if (!has_own_bound(context, path, lines->element_bytes) || module.type_of(path.last->index).width() > 32) continue;

    Builder b{module, before(access)};
    const Id first = widen(b, path.last->index), further = lines->further_elements(b);
    // If the sum wraps, the first index is far out of bounds itself.
    const Id last = b.glsl(GLSLstd450UMax, b.type_of(first), {first, b.binary(spv::OpIAdd, first, further)});
    access.set_operand(0, b.copy_with(chain, chain.operand_count() - 1, last));
    probes[&access] = {first, further};
  }
  return probes;
}

}  // namespace spvguard::bounds
