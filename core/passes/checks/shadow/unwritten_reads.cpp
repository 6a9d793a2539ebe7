// A read is safe if a store of the whole variable dominates it, or if every entry point begins with such a store.
#include "core/passes/checks/shadow/unwritten_reads.h"

#include <algorithm>

#include "core/analysis/control_flow.h"

namespace spvguard::checks {
namespace {

// glslang initializes its globals in this way.
std::unordered_set<Id> written_at_start(const Module& module, TrackedVariables& variables) {
  const std::vector<EntryPoint> entry_points = module.entry_points();
  const TrackedVariables::Body* body =
      entry_points.size() == 1 ? variables.body_of(entry_points[0].function()) : nullptr;
  std::unordered_set<Id> written, read;
  if (!body) return written;
  for (const Instruction* instruction : body->instructions) {
    if (instruction->is(spv::OpFunctionCall) || instruction->kind() == Kind::Terminator) break;
    if (is_load(*instruction)) read.insert(variables.variable_of(instruction->operand(0)));
    if (is_store(*instruction) && !read.contains(instruction->operand(0))) written.insert(instruction->operand(0));
  }
  return written;
}

}  // namespace

std::unordered_set<Id> variables_read_unwritten(const Module& module, TrackedVariables& variables) {
  constexpr size_t kMostStoresTried = 8;
  const std::unordered_set<Id> at_start = written_at_start(module, variables);
  std::unordered_set<Id> found;
  ControlFlow flow(module);
  for (const TrackedVariables::Body& body : variables.bodies()) {
    flow.analyze(*body.function);
    std::unordered_map<Id, std::vector<BlockNumber>> stores;
    BlockNumber block = 0;
    const auto read = [&](Id pointer) {
      const Id variable = variables.variable_of(pointer);
      if (!variable) return;
      const Instruction& definition = module.definition(variable);
      if (!definition.is(spv::OpVariable) || definition.operand_count() > 1 || at_start.contains(variable)) return;
      if (std::ranges::none_of(stores[variable], [&](BlockNumber store) { return flow.dominates(store, block); }))
        found.insert(variable);
    };
    for (const Instruction* instruction : body.instructions) {
      if (instruction->is(spv::OpLabel)) {
        block = flow.number_of(instruction->id());
      } else if (is_store(*instruction)) {
        std::vector<BlockNumber>& blocks = stores[instruction->operand(0)];
        if (blocks.size() == kMostStoresTried) blocks.pop_back();
        blocks.push_back(block);
      } else if (is_load(*instruction) || instruction->kind() == Kind::Atomic) {
        read(instruction->operand(0));
      } else if (instruction->is(spv::OpFunctionCall)) {
        std::ranges::for_each(instruction->operands(1), read);
      }
      for (const Id output : variables.outputs_sent_by(body.function->id(), *instruction)) {
        // Each vertex that is emitted leaves the outputs undefined again.
        if (instruction->is(spv::OpEmitVertex)) found.insert(output);
        read(output);
      }
    }
  }
  return found;
}

}  // namespace spvguard::checks
