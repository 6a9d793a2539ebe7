// Follows access chains and copies back to their root, and remembers each path.
#include "core/analysis/pointer_paths.h"

#include <algorithm>

namespace spvguard {
namespace {

// The pointer that a chain or copy starts from; zero for any other instruction.
Id base_of(const Instruction& link) {
  const ChainOperands form = chain_operands(link);
  return form.first_index || link.is(spv::OpCopyObject) ? link.operand(form.base) : 0;
}

bool is_indexable(Type type) {
  return type.is(spv::OpTypeStruct, spv::OpTypeArray, spv::OpTypeRuntimeArray, spv::OpTypeVector, spv::OpTypeMatrix,
                 spv::OpTypeCooperativeMatrixNV, newer::OpTypeCooperativeMatrixKHR, newer::OpTypeVectorIdEXT);
}

template <typename T>
const T& keep(std::pmr::memory_resource& arena, const T& value) {
  return *new (arena.allocate(sizeof(T), alignof(T))) T(value);
}

}  // namespace

bool Path::is_untyped() const { return chain_operands(*root).base == 1; }

Op Path::chain_op() const {
  const ChainOperands form = chain_operands(*root);
  if (form.base == 1) return form.first_index == 3 ? newer::OpUntypedPtrAccessChainKHR : newer::OpUntypedAccessChainKHR;
  return form.first_index == 2 ? spv::OpPtrAccessChain : spv::OpAccessChain;
}

WordSpan Path::chain_prefix() const {
  const ChainOperands form = chain_operands(*root);
  return form.first_index ? root->operands().first(form.first_index) : root->words().subspan(2, 1);
}

const Instruction* Path::variable(const Module& module) const {
  const Instruction* start =
      is_untyped() && !offsets_its_base(module, *root) ? module.try_definition(root->operand(1)) : root;
  return start && start->is(spv::OpVariable, newer::OpUntypedVariableKHR) ? start : nullptr;
}

void Path::gather_steps(std::vector<const Step*>& steps) const {
  steps.clear();
  for (const Step* step = last; step; step = step->previous) steps.push_back(step);
  std::ranges::reverse(steps);
}

bool offsets_its_base(const Module& module, const Instruction& instruction) {
  const ChainOperands form = chain_operands(instruction);
  if (form.first_index != form.base + 2) return instruction.is(newer::OpRawAccessChainNV);
  return module.constant_value(instruction.operand(form.base + 1)) != uint64_t{0};
}

const Path& PointerPaths::of(Id pointer) {
  if (pointer < paths_.size() && paths_[pointer]) return *paths_[pointer];
  const Instruction* link = &module_.definition(pointer);
  if (paths_.size() < module_.id_bound()) paths_.resize(module_.id_bound() + module_.id_bound() / 4);

  pending_.clear();
  while (!paths_[link->id()]) {
    if (const Id base = base_of(*link)) {
      if (pending_.size() > paths_.size()) throw BadModule("an access chain is its own base");
      pending_.push_back(link);
      link = &module_.definition(base);
    } else {
      paths_[link->id()] = &keep(arena_, rooted_at(*link));
    }
  }
  const Path* path = paths_[link->id()];
  for (; !pending_.empty(); pending_.pop_back())
    path = paths_[pending_.back()->id()] = &extend(*pending_.back(), *path);
  return *path;
}

Path PointerPaths::rooted_at(const Instruction& root) const {
  const Type pointer = module_.type(root.type());
  return {&root, nullptr, pointer.is(spv::OpTypePointer) ? pointer.declaration().operand(1) : 0,
          pointer.is_pointer() ? pointer.storage_class() : Word{spv::StorageClassMax},
          non_uniform_.contains(root.id())};
}

const Path& PointerPaths::extend(const Instruction& link, const Path& base) {
  const ChainOperands form = chain_operands(link);
  Path path = base;
  path.non_uniform |= non_uniform_.contains(link.id());
  const bool retypes = form.base == 1 && (!base.is_untyped() || base.pointee != link.operand(0));
  if (retypes || form.first_index == form.base + 2) {
    path.root = &link;
    path.last = nullptr;
    if (form.base == 1) path.pointee = link.operand(0);
  }
  for (const Id& index : form.first_index ? link.operands(form.first_index) : WordSpan{}) {
    if (!path.pointee) throw BadModule("an access chain indexes something that has no parts");
    const Type container = module_.type(path.pointee);
    const uint32_t depth = path.last ? path.last->depth + 1 : 1;
    if (depth > kMaxTypeNesting) throw BadModule("an access chain goes more than 255 deep");
    path.last = &keep(arena_, Step{path.last, container, index, depth, step_count_++});
    path.non_uniform |= non_uniform_.contains(index);
    if (container.is_struct()) {
      const std::optional<uint64_t> member = module_.constant_value(index);
      if (!member || *member >= container.length())
        throw BadModule("an access chain names a member that its struct lacks");
      path.pointee = container.declaration().operand(*member);
    } else if (is_indexable(container)) {
      path.pointee = container.declaration().operand(0);
    } else {
      // The type is unknown, so its parts are too. The chain's result type still says what it ends at.
      if (container.is_scalar()) throw BadModule("an access chain indexes something that has no parts");
      if (&index == &link.operands().back()) path.pointee = rooted_at(link).pointee;
    }
  }
  return keep(arena_, path);
}

}  // namespace spvguard
