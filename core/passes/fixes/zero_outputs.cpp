// Makes every output start as zero, so that what no path writes is zero.
//
//     void main() { tint.x = 0.5; }    becomes    void main() { tint = vec4(0.0); tint.x = 0.5; }
//
// A geometry shader's outputs are undefined again after each vertex, so they are given their values again. A mesh
// shader has none until it sets their counts.
#include "core/analysis/call_graph.h"
#include "core/passes/built_ins.h"
#include "core/passes/fixes/support/zeroing.h"

namespace spvguard::fixes {
namespace {

class OutputZeroer {
 public:
  explicit OutputZeroer(PassContext& context) : context_(context), module_(context.module), zeroer_(context) {}

  void zero(const EntryFunction& entry) {
    const EntryPoint& entry_point = entry.entry_points.front();
    outputs_.clear();
    for (const Id id : entry_point.interface()) {
      const Instruction& variable = module_.definition(id);
      if (variable.is(spv::OpVariable) && variable.operand(0) == spv::StorageClassOutput &&
          variable.operand_count() == 1 && is_zeroed_output(module_, id, std::nullopt)) {
        outputs_.push_back(id);
      }
    }
    if (outputs_.empty()) return;
    if (entry.entry_points.size() > 1) return context_.skip("entry points that share a function are left alone");
    switch (entry_point.execution_model()) {
      case spv::ExecutionModelTessellationControl: zero_patch(entry); break;
      case spv::ExecutionModelMeshEXT: zero_mesh(entry); break;
      case spv::ExecutionModelMeshNV:
      case spv::ExecutionModelTaskNV: return context_.skip("the shaders of VK_NV_mesh_shader are left alone");
      default:
        zero_all(start_of(entry.function));
        for (Instruction& emit : reached(entry, spv::OpEmitVertex, spv::OpEmitStreamVertex)) keep_across(emit);
    }
  }

 private:
  // Code that another entry point shares could name outputs that it does not have.
  Instructions reached(const EntryFunction& entry, auto... ops) {
    Instructions found;
    if (!(module_.may_have(ops) || ...)) return found;
    const bool is_alone = module_.entry_points().size() == 1;
    for (const Id function : CallGraph(module_).reached_from(entry.function.id())) {
      for (Instruction& instruction : module_.function(function).body()) {
        if (!instruction.is(ops...)) continue;
        if (is_alone || function == entry.function.id()) {
          found.emplace_back(instruction);
        } else {
          context_.skip("a function that other entry points may share is left alone");
        }
      }
    }
    return found;
  }

  bool has(Id output, Word decoration) const {
    return module_.annotations().has(output, decoration) ||
           module_.annotations().member_has(module_.type_of(output).pointee().innermost(), 0, decoration);
  }

  // The output, or those of a block's members that are zeroed.
  std::vector<MemoryView> parts_of(Builder& b, Id output, const MemoryView& view) const {
    if (!view.type().is_block()) return {view};
    std::vector<MemoryView> parts;
    for (Word member = 0; member < view.type().length(); ++member) {
      if (is_zeroed_output(module_, output, member)) parts.push_back(view.part(module_, b.u32(member)));
    }
    return parts;
  }

  // `element` chooses the vertex or the primitive, where the output is an array of them.
  void zero_output(Builder& b, Id output, Id element = 0) {
    MemoryView view(output, module_.type_of(output).pointee());
    if (element) view = view.part(module_, element);
    for (const MemoryView& part : parts_of(b, output, view)) zeroer_.zero(b, part, {b.u32(0), b.u32(1)});
    context_.count_changes();
  }

  void zero_all(Cursor cursor) {
    Builder b{module_, cursor};
    for (const Id output : outputs_) zero_output(b, output);
  }

  // Shaders that set a colour once for all their vertices work on most drivers, and must go on working.
  void keep_across(Instruction& emit) {
    Builder earlier{module_, before(emit)}, later{module_, after(emit)};
    for (const Id output : outputs_) {
      for (const MemoryView& part : parts_of(earlier, output, {output, module_.type_of(output).pointee()})) {
        const Id pointer = part.pointer(earlier);
        later.store(pointer, earlier.load(pointer));
      }
    }
  }

  // Each invocation may write only its own vertex. Any may write the patch's outputs, so all wait until those are zero.
  void zero_patch(const EntryFunction& entry) {
    Builder b{module_, start_of(entry.function)};
    const Id own = b.load(invocation_id_.pointer(b, entry, b.uint_type()));
    bool must_wait = false;
    for (const Id output : outputs_) {
      if (!has(output, spv::DecorationPatch)) {
        zero_output(b, output, own);
        continue;
      }
      b.emit_if(b.compare(spv::OpIEqual, own, b.splat(own, 0)), [&] { zero_output(b, output); });
      must_wait = true;
    }
    if (must_wait) wait_for_outputs(b);
  }

  void zero_mesh(const EntryFunction& entry) {
    const std::vector<WorkgroupSize> sizes = possible_workgroup_sizes(module_, entry.entry_points.front());
    if (sizes.size() != 1) return context_.skip("an entry point does not give one workgroup size");
    for (Instruction& counts : reached(entry, spv::OpSetMeshOutputsEXT)) {
      Builder b{module_, after(counts)};
      const Id first = b.bitcast(b.uint_type(), b.load(local_index_.pointer(b, entry, b.uint_type())));
      const Id step = invocation_count(b, sizes.front());
      for (const Id output : outputs_) {
        const Id count = counts.operand(has(output, spv::DecorationPerPrimitiveEXT) ? 1 : 0);
        const Id end = b.glsl(GLSLstd450UMin, b.uint_type(), {count, length_of(b, b.type_of(output).pointee())});
        b.loop(first, end, step, [&](Id element) { zero_output(b, output, element); });
      }
      wait_for_outputs(b);
    }
  }

  // Under the GLSL memory model, any barrier of these stages orders their outputs.
  void wait_for_outputs(Builder& b) const {
    if (module_.uses_vulkan_memory_model())
      return emit_barrier(b, spv::ScopeWorkgroup, spv::MemorySemanticsOutputMemoryMask);
    b.emit_void(spv::OpControlBarrier, {b.u32(spv::ScopeWorkgroup), b.u32(spv::ScopeInvocation), b.u32(0)});
  }

  PassContext& context_;
  Module& module_;
  Zeroer zeroer_;
  BuiltInInput invocation_id_{module_, spv::BuiltInInvocationId},
      local_index_{module_, spv::BuiltInLocalInvocationIndex};
  Words outputs_;
};

}  // namespace

void fix_zero_outputs(PassContext& context) {
  OutputZeroer zeroer(context);
  for (const EntryFunction& entry : entry_functions(context.module)) zeroer.zero(entry);
}

}  // namespace spvguard::fixes
