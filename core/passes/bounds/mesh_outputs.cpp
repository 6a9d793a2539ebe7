// Keeps a mesh shader's counts and vertex indices, and a task shader's grid, in range. The hardware trusts them all.
//
//     SetMeshOutputsEXT(v, p);    becomes    SetMeshOutputsEXT(min(v, max_vertices), min(p, max_primitives));
//     indices[i] = t;             becomes    indices[i] = max(t.x, t.y, t.z) < v ? t : uvec3(0);
//     EmitMeshTasksEXT(x, y, z);  becomes    EmitMeshTasksEXT(fits ? x : 0, fits ? y : 0, fits ? z : 0);
//
// SPIR-V takes the arguments of both calls from a workgroup's first invocation, so the others may pass anything. Only
// that invocation reports them, and an index is compared with `v` only if `v` is the same in all.
#include "core/passes/bounds/mesh_outputs.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/analysis/call_graph.h"
#include "core/analysis/integer_ranges.h"
#include "core/analysis/pointer_paths.h"
#include "core/analysis/workgroup_uniform.h"
#include "core/passes/bounds/access_status.h"
#include "core/passes/built_ins.h"
#include "core/passes/lowering.h"

namespace spvguard {
namespace bounds {
namespace {

class MeshOutputs {
 public:
  explicit MeshOutputs(PassContext& context) : context_(context), module_(context.module) {}

  void run() {
    const CallGraph graph(module_);
    for (const EntryPoint& entry_point : module_.entry_points()) {
      if (entry_point.stage() != Stage::Mesh && entry_point.stage() != Stage::Task) continue;
      for (const Id function : graph.reached_from(entry_point.function())) {
        module_.budget().spend(sizeof entry_point);
        callers_[function].push_back(entry_point);
      }
    }
    for (const Function& function : module_.functions()) {
      if (callers_.contains(function.id())) find_outputs(function);
    }
    for (const Output& output : outputs_) {
      if (output.instruction->is(spv::OpStore)) guard_indices(output);
      if (output.instruction->is(spv::OpEmitMeshTasksEXT)) guard_grid(output);
    }
    // These come last, since they record the vertex count only if an index needs it.
    for (const Output& output : outputs_) {
      if (output.instruction->is(spv::OpSetMeshOutputsEXT)) guard_counts(output);
    }
  }

 private:
  using Level = AccessStatus::Level;

  struct Output {
    Instruction* instruction;
    const Function* function;
    std::array<Word, 3> most{};  // The most that each operand can be. For a store, [0] covers the whole value.
    bool has_uniform_vertex_count = false;
  };

  // The least and the greatest value of an execution mode, among the entry points that reach a function.
  std::pair<Word, Word> declared(const Function& function, Word mode) {
    std::pair<Word, Word> range{UINT32_MAX, 0};
    for (const EntryPoint& entry_point : callers_[function.id()]) {
      const Instruction* found = module_.execution_mode(entry_point, mode);
      if (!found) throw BadModule("a mesh shader does not declare its greatest vertex and primitive counts");
      range = {std::min(range.first, found->operand(2)), std::max(range.second, found->operand(2))};
    }
    return range;
  }

  Word built_in_written_by(const Instruction& store) {
    const Path& path = paths_.of(store.operand(0));
    const Instruction* variable = path.storage_class == spv::StorageClassOutput ? path.variable(module_) : nullptr;
    return variable ? module_.annotations().value(variable->id(), spv::DecorationBuiltIn).value_or(0) : 0;
  }

  bool writes_vertex_indices(const Instruction& store) {
    const Word built_in = built_in_written_by(store);
    return built_in == spv::BuiltInPrimitivePointIndicesEXT || built_in == spv::BuiltInPrimitiveLineIndicesEXT ||
           built_in == spv::BuiltInPrimitiveTriangleIndicesEXT;
  }

  bool is_nv_output(const Instruction& instruction) {
    if (!instruction.is(spv::OpStore, spv::OpCopyMemory))
      return instruction.is(spv::OpWritePackedPrimitiveIndices4x8NV);
    const Word built_in = built_in_written_by(instruction);
    return built_in == spv::BuiltInTaskCountNV || built_in == spv::BuiltInPrimitiveCountNV ||
           built_in == spv::BuiltInPrimitiveIndicesNV;
  }

  void find_outputs(const Function& function) {
    const size_t first = outputs_.size();
    for (Instruction& instruction : function.body()) {
      if (instruction.is(spv::OpCopyMemory) && writes_vertex_indices(instruction) && policy_ != Policy::Off)
        lower_copy(module_, instruction);
      if (is_nv_output(instruction)) count(instruction, AccessStatus::unprotected(Remark::NvMeshOutput));
      if (instruction.is(spv::OpSetMeshOutputsEXT, spv::OpEmitMeshTasksEXT) ||
          (instruction.is(spv::OpStore) && writes_vertex_indices(instruction))) {
        outputs_.push_back({&instruction, &function});
      }
    }
    if (outputs_.size() == first) return;

    ranges_.analyze(function);
    WorkgroupUniformValues uniform(module_, ranges_.values());
    BlockNumber block = 0;
    auto output = outputs_.begin() + static_cast<ptrdiff_t>(first);
    for (const Instruction& instruction : function.body()) {
      block += instruction.is(spv::OpLabel);
      if (output == outputs_.end() || output->instruction != &instruction) continue;
      const WordSpan values = instruction.operands(instruction.is(spv::OpStore) ? 1 : 0);
      const size_t used = instruction.is(spv::OpStore) ? 1 : instruction.is(spv::OpSetMeshOutputsEXT) ? 2 : 3;
      if (values.size() < used) throw BadModule("a mesh or task instruction lacks an operand");
      for (size_t at = 0; at < used; ++at) output->most[at] = greatest(values[at], block);
      if (instruction.is(spv::OpSetMeshOutputsEXT)) {
        output->has_uniform_vertex_count = uniform.contains(values[0]);
        fewest_vertices_ = std::min<uint64_t>(fewest_vertices_, module_.constant_value(values[0]).value_or(0));
      }
      ++output;
    }
  }

  // The most that an integer, or any component of a vector, can be as an unsigned number.
  Word greatest(Id value, BlockNumber block) {
    if (is_int32(module_.type_of(value))) return static_cast<Word>(ranges_.range_of(value, block).as_unsigned().high);
    const Instruction& vector = module_.definition(value);
    if (!vector.is(spv::OpConstantComposite, spv::OpCompositeConstruct)) return UINT32_MAX;
    Word most = 0;
    for (const Id part : vector.operands())
      most = std::max(most, is_int32(module_.type_of(part)) ? greatest(part, block) : UINT32_MAX);
    return most;
  }

  // The bounds pass may have copied the instruction with its loop, and it still counts once.
  void count(const Instruction& instruction, const AccessStatus& status) {
    if (counted_.insert(instruction.offset()).second) count_access(context_, status);
  }

  // Counts the output, and says whether it is to get a check.
  bool needs_check(const Output& output, bool is_proven, Remark obstacle = Remark::None) {
    if (policy_ == Policy::Off) obstacle = Remark::BoundsOff;
    const AccessStatus unproven =
        obstacle == Remark::None ? AccessStatus{Level::Guarded} : AccessStatus::unprotected(obstacle);
    count(*output.instruction, is_proven ? AccessStatus{Level::Proven} : unproven);
    return !is_proven && policy_ != Policy::Off && obstacle != Remark::UnknownMeshGrid;
  }

  void report(Builder& b, const Output& output, FindingKind kind, Axis axis, Id is_allowed, Id value, Id limit) {
    if (!context_.reporter.enabled()) return;
    Id failed = b.unary(spv::OpLogicalNot, is_allowed);
    if (kind != FindingKind::VertexIndex) {
      const EntryFunction callers{*output.function, callers_[output.function->id()]};
      const Id invocation = b.load(invocation_index_.pointer(b, callers, b.uint_type()));
      failed = b.logical_and(failed, b.compare(spv::OpIEqual, invocation, b.u32(0)));
    }
    const Site site{.operation = Operation::Write, .axis = axis, .offset = output.instruction->offset(), .kind = kind};
    b.emit_if(failed, [&] { context_.reporter.count(b, site, 0, value, limit); });
  }

  void guard_counts(const Output& output) {
    Instruction& call = *output.instruction;
    const std::array limits{declared(*output.function, spv::ExecutionModeOutputVertices),
                            declared(*output.function, spv::ExecutionModeOutputPrimitivesEXT)};
    const bool limits_differ = limits[0].first != limits[0].second || limits[1].first != limits[1].second;
    const bool is_proven = output.most[0] <= limits[0].first && output.most[1] <= limits[1].first;
    Builder b{module_, before(call)};
    if (needs_check(output, is_proven, limits_differ ? Remark::SharedMeshFunction : Remark::None)) {
      for (size_t at = 0; at < limits.size(); ++at) {
        if (output.most[at] <= limits[at].second) continue;
        const Id wanted = call.operand(at), limit = b.u32(limits[at].second);
        const Id fits = b.compare(spv::OpULessThanEqual, wanted, limit);
        report(b, output, at == 0 ? FindingKind::VertexCount : FindingKind::PrimitiveCount, Axis::Index, fits, wanted,
               limit);
        call.set_operand(at, b.glsl(GLSLstd450UMin, b.uint_type(), {wanted, limit}));
      }
    }
    if (!vertex_count_) return;
    if (output.has_uniform_vertex_count) {
      list_vertex_count(*output.function);
      b.store(vertex_count_, b.bitcast(b.uint_type(), call.operand(0)));
    }
    // A bad index becomes 0, and with no vertices even that one is bad.
    if (module_.constant_value(call.operand(0)).value_or(0) != 0) return;
    const Id has_vertices = b.compare(spv::OpINotEqual, call.operand(0), b.u32(0));
    call.set_operand(1, b.select(has_vertices, call.operand(1), b.splat(call.operand(1), 0)));
  }

  void list_vertex_count(const Function& function) {
    for (const EntryPoint& entry_point : callers_[function.id()]) module_.add_to_interface(entry_point, vertex_count_);
  }

  void guard_indices(const Output& output) {
    Instruction& store = *output.instruction;
    const auto [least_maximum, maximum] = declared(*output.function, spv::ExecutionModeOutputVertices);
    if (!needs_check(output, output.most[0] < std::min(fewest_vertices_, least_maximum))) return;
    Builder b{module_, before(store)};
    if (!vertex_count_) {
      const Id unknown = b.u32(UINT32_MAX);
      vertex_count_ = b.global_variable(spv::StorageClassPrivate, b.uint_type());
      module_.append_operands(module_.definition(vertex_count_), {unknown});
    }
    list_vertex_count(*output.function);
    const Id limit = b.glsl(GLSLstd450UMin, b.uint_type(), {b.load(vertex_count_), b.u32(maximum)});
    store.set_operand(1, safe_indices(b, output, store.operand(1), limit));
  }

  // `value` is one index, one primitive's, or a whole array of those.
  Id safe_indices(Builder& b, const Output& output, Id value, Id limit) {
    const Type type = b.type_of(value);
    if (type.is_array()) {
      const Budget::DepthGuard depth_guard(module_.budget());
      for (Word at = 0; at < type.length().value_or(0); ++at)
        value = b.emit(spv::OpCompositeInsert, type, {safe_indices(b, output, b.extract(value, at), limit), value, at});
      return value;
    }
    Id highest = type.is_vector() ? b.extract(value, 0) : value;
    for (Word at = 1; at < type.components(); ++at)
      highest = b.glsl(GLSLstd450UMax, type.scalar(), {highest, b.extract(value, at)});
    const Id exists = b.compare(spv::OpULessThan, highest, limit);
    report(b, output, FindingKind::VertexIndex, Axis::Index, exists, highest, limit);
    if (policy_ != Policy::Clamp) return b.select(exists, value, b.null(type));
    const Id last = b.binary(spv::OpISub, limit, b.u32(1));
    return b.glsl(GLSLstd450UMin, type, {value, b.replicate(last, type.components())});
  }

  void guard_grid(const Output& output) {
    Instruction& call = *output.instruction;
    const MeshGridLimits limits = context_.options.max_mesh_grid.value_or(MeshGridLimits{});
    // The most workgroups in a grid whose three sizes are each allowed. It stops counting just past the limit.
    uint64_t most = 1;
    bool each_fits = true;
    for (size_t at = 0; at < 3; ++at) {
      each_fits &= output.most[at] <= limits.each[at];
      most = std::min(most * std::min(output.most[at], limits.each[at]), uint64_t{limits.total} + 1);
    }
    const bool total_fits = most <= limits.total;
    if (!needs_check(output, each_fits && total_fits,
                     context_.options.max_mesh_grid ? Remark::None : Remark::UnknownMeshGrid)) {
      return;
    }

    Builder b{module_, before(call)};
    Id fits = 0;
    for (size_t at = 0; at < 3; ++at) {
      if (output.most[at] <= limits.each[at]) continue;
      const Id limit = b.u32(limits.each[at]), is_allowed = b.compare(spv::OpULessThanEqual, call.operand(at), limit);
      report(b, output, FindingKind::MeshGrid, std::array{Axis::X, Axis::Y, Axis::Z}[at], is_allowed, call.operand(at),
             limit);
      fits = b.logical_and(fits, is_allowed);
    }
    if (!total_fits) {
      const Id total = saturated_product(b, saturated_product(b, call.operand(0), call.operand(1)), call.operand(2));
      const Id limit = b.u32(limits.total), is_allowed = b.compare(spv::OpULessThanEqual, total, limit);
      // A size that is too large by itself has been reported already.
      const Id is_no_news = b.logical_or(is_allowed, fits ? b.unary(spv::OpLogicalNot, fits) : 0);
      report(b, output, FindingKind::MeshGrid, Axis::Index, is_no_news, total, limit);
      fits = b.logical_and(fits, is_allowed);
    }
    for (size_t at = 0; at < 3; ++at)
      call.set_operand(at, b.select(fits, call.operand(at), b.splat(call.operand(at), 0)));
  }

  static Id saturated_product(Builder& b, Id left, Id right) {
    const Type word = b.uint_type();
    const Id halves = b.emit(spv::OpUMulExtended, b.new_type(spv::OpTypeStruct, {word, word}),
                             {b.bitcast(word, left), b.bitcast(word, right)});
    const Id low = b.extract(halves, 0);
    return b.select(b.compare(spv::OpIEqual, b.extract(halves, 1), b.u32(0)), low, b.u32(UINT32_MAX));
  }

  PassContext& context_;
  Module& module_;
  const Policy policy_ = context_.options.bounds[MemoryClass::Local];
  // These checks cost too little to be worth a rewrite for each pipeline, so its constants count as unknown.
  const std::optional<std::vector<SpecializationValue>> no_constants_;
  SpecializedValues specialized_{module_, no_constants_};
  IntegerRanges ranges_{module_, specialized_};
  PointerPaths paths_{module_};
  BuiltInInput invocation_index_{module_, spv::BuiltInLocalInvocationIndex};
  std::unordered_map<Id, std::vector<EntryPoint>> callers_;  // The task and mesh shaders that reach each function.
  std::vector<Output> outputs_;
  std::set<uint32_t> counted_;
  Word fewest_vertices_ = UINT32_MAX;  // No OpSetMeshOutputsEXT of the module gives a lower count.
  Id vertex_count_ = 0;                // A private variable. It holds UINT32_MAX while the count is unknown.
};

}  // namespace
}  // namespace bounds

void guard_mesh_outputs(PassContext& context) {
  if (!context.module.has_capability(spv::CapabilityMeshShadingEXT) &&
      !context.module.has_capability(spv::CapabilityMeshShadingNV)) {
    return;
  }
  bounds::MeshOutputs(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
