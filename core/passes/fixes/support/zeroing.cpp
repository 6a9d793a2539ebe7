// Walks a type, and builds one loop of stores for each member that is inside arrays.
#include "core/passes/fixes/support/zeroing.h"

#include <ranges>

namespace spvguard::fixes {
namespace {

Id multiply(Builder& b, Id left, Id right) {
  const auto first = b.module().constant_value(left), second = b.module().constant_value(right);
  if (first == 1) return right;
  return first && second ? b.u32(static_cast<Word>(*first * *second)) : b.binary(spv::OpIMul, left, right);
}

}  // namespace

Id invocation_count(Builder& b, const WorkgroupSize& workgroup) {
  if (!workgroup.vector() && !workgroup.id(0)) {
    uint64_t product = 1;
    for (Word axis = 0; axis < 3; ++axis) product *= workgroup.fixed(axis).value_or(0);
    return b.u32(static_cast<Word>(product));
  }
  Id count = 0;
  for (Word axis = 0; axis < 3; ++axis) {
    const Id size =
        b.convert(b.uint_type(), workgroup.vector() ? b.extract(workgroup.vector(), axis) : workgroup.id(axis));
    count = count ? b.binary(spv::OpIMul, count, size) : size;
  }
  return count;
}

bool is_zeroed_output(const Module& module, Id variable, std::optional<Word> member) {
  const Annotations& annotations = module.annotations();
  const std::optional<Word> built_in =
      member ? annotations.member_value(module.type_of(variable).pointee().innermost(), *member, spv::DecorationBuiltIn)
             : annotations.value(variable, spv::DecorationBuiltIn);
  switch (built_in.value_or(spv::BuiltInPosition)) {
    case spv::BuiltInPosition:
    case spv::BuiltInLayer:
    case spv::BuiltInViewportIndex: return true;
    // gl_PerVertex declares these even if the shader, and the device, do not have them.
    case spv::BuiltInClipDistance: return module.has_capability(spv::CapabilityClipDistance);
    case spv::BuiltInCullDistance: return module.has_capability(spv::CapabilityCullDistance);
    default: return false;
  }
}

bool Zeroer::is_data(Type type) { return type.is_scalar() || is_device_address(type); }

bool Zeroer::cannot_be_null(Type type) {
  if (type.is_scalar()) return type.is_storage_only();
  return !type.is(spv::OpTypeVector, spv::OpTypeMatrix, spv::OpTypeArray, spv::OpTypeStruct);
}

void Zeroer::zero(Builder& b, const MemoryView& view, WorkShare share, Operands memory_operands) {
  Job job{b, view, share, memory_operands};
  zero_parts(job, view.type());
}

void Zeroer::zero_parts(Job& job, Type type) {
  if (type.is(spv::OpTypeRuntimeArray)) return context_.skip("a shader cannot ask the length of this runtime array");
  if (!has_data(type)) return;
  const bool is_whole = type.scalar().is_scalar() || type.is_pointer() || (has_null(type) && !has_array_(type));
  if (is_whole) return zero_all_at_path(job);
  const Budget::DepthGuard depth_guard(context_.module.budget());
  const uint64_t parts = type.is_array() ? 1 : type.length().value_or(0);
  for (Word part = 0; part < parts; ++part) {
    context_.module.budget().spend(Budget::kLookUp);
    job.path.push_back({type.is_array() ? length_of(job.b, type) : job.b.u32(part), type.is_array()});
    zero_parts(job, type.child(part));
    job.path.pop_back();
  }
}

// Treats the nested arrays on the path as one flat array, so that one loop covers them.
void Zeroer::zero_all_at_path(const Job& job) {
  Builder& b = job.b;
  Id total = b.u32(1);
  size_t arrays = 0;
  for (const PathStep& step : job.path) {
    if (!step.is_array) continue;
    total = multiply(b, total, step.index_or_length);
    ++arrays;
  }
  const auto zero_element = [&](Id number) {
    Words indices;
    for (const auto& [index_or_length, is_array] : job.path | std::views::reverse) {
      if (!is_array || --arrays == 0) {
        indices.push_back(is_array ? number : index_or_length);
      } else {
        indices.push_back(b.binary(spv::OpUMod, number, index_or_length));
        number = b.binary(spv::OpUDiv, number, index_or_length);
      }
    }
    MemoryView view = job.whole;
    for (const Id index : indices | std::views::reverse) view = view.part(b.module(), index);
    store_zero(job, view);
  };
  if (arrays > 0) {
    b.loop(job.share.index, total, job.share.count, zero_element);
  } else if (b.module().constant_value(job.share.count) == 1) {
    zero_element(0);
  } else {
    b.emit_if(b.compare(spv::OpIEqual, job.share.index, b.u32(0)), [&] { zero_element(0); });
  }
}

void Zeroer::store_zero(const Job& job, const MemoryView& view) {
  Builder& b = job.b;
  const Type type = view.type();
  const Id value = converted(b, type, zeros_.zero(b, type.is_storage_only() ? b.widened_type(type) : type));
  b.store(view.pointer(b), value, job.memory_operands);
}

}  // namespace spvguard::fixes
