// Turns private globals into variables of each entry point, and passes them by pointer to the functions that need them.
//
//     int g;                              void f(int* g) { *g = 1; }
//     void f() { g = 1; }      becomes    void main() { int g; f(&g); }
//     void main() { f(); }
//
// Every pointer into such a variable changes its storage class. A function may already have a parameter that is a
// private pointer, and then every argument for it must change too. So pointers are sorted into groups, and a group
// changes as a whole or not at all.
#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/operands.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/globals.h"

namespace spvguard::fixes {
namespace {

constexpr size_t kMostParameters = 255;  // SPIR-V's universal limit.

// A union-find structure over ids.
class PointerGroups {
 public:
  explicit PointerGroups(Id bound) : parents_(bound) { std::iota(parents_.begin(), parents_.end(), 0); }

  Id of(Id id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }
  void join(Id left, Id right) { parents_[of(left)] = of(right); }

  // Id zero stands for the pointers that must stay private.
  void pin(Id id) { join(id, 0); }
  bool is_pinned(Id id) { return of(id) == of(0); }

 private:
  Words parents_;
};

class Localizer {
 public:
  explicit Localizer(PassContext& context) : context_(context), module_(context.module), groups_(module_.id_bound()) {}

  void run(const Words& variables) {
    for (const Function& function : module_.functions()) uses_[function.id()].parameters = function.parameters();
    for (const Function& function : module_.functions()) scan(function);
    note_outside_uses(variables);
    for (const Id variable : variables) {
      if (!groups_.is_pinned(variable) && !reserve_parameters(variable)) groups_.pin(variable);
    }

    Words moved = variables;
    if (std::erase_if(moved, [&](Id variable) { return groups_.is_pinned(variable); }) > 0) {
      context_.skip("a private variable is used where no parameter can take its place");
    }
    if (moved.empty()) return;
    for (const Function& function : module_.functions()) localize(function);
    remove_globals(module_, moved);
    context_.count_changes(moved.size());
  }

 private:
  struct FunctionUse {
    std::vector<Instruction*> parameters;  // Those that it had to begin with.
    Words callers;
    Words needs;  // The variables that it or its callees use.
    bool is_entry_point = false;
    bool has_fixed_type = false;  // It cannot gain parameters, because something other than a call names it.
  };

  bool is_private_pointer(Id id) const {
    const Instruction* value = module_.try_definition(id);
    const Instruction* type = value ? module_.try_definition(value->type()) : nullptr;
    return type && type->is(spv::OpTypePointer) && type->operand(0) == spv::StorageClassPrivate;
  }

  void scan(const Function& function) {
    for (const Instruction& user : function.body()) {
      for_each_id_operand(module_, user, [&](size_t operand) {
        const Id used = user.operand(operand);
        if (const auto callee = uses_.find(used); callee != uses_.end() && !module_.is_debug(user)) {
          if (!user.is(spv::OpFunctionCall)) callee->second.has_fixed_type = true;
          append_once(callee->second.callers, function.id());
        }
        if (!is_private_pointer(used)) return;
        if (module_.definition(used).is_global_variable()) append_once(users_[used], function.id());
        follow(user, operand);
      });
      if (is_private_pointer(user.id()) && !derives_pointer(user) && !user.is(spv::OpFunctionParameter)) {
        groups_.pin(user.id());
      }
    }
  }

  static void append_once(Words& ids, Id id) {
    if (ids.empty() || ids.back() != id) ids.push_back(id);
  }

  static bool derives_pointer(const Instruction& user) {
    return user.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpCopyObject);
  }

  void follow(const Instruction& user, size_t operand) {
    const Id pointer = user.operand(operand);
    if (derives_pointer(user)) return groups_.join(pointer, user.id());
    if (user.is(spv::OpFunctionCall)) {
      const std::vector<Instruction*>& parameters = uses_[user.operand(0)].parameters;
      return groups_.join(pointer, operand - 1 < parameters.size() ? parameters[operand - 1]->id() : 0);
    }
    const bool escapes = (user.is(spv::OpStore) && operand == 1) || is_private_pointer(user.id()) ||
                         user.is(spv::OpReturnValue, spv::OpVariable, spv::OpCompositeConstruct, spv::OpCompositeInsert,
                                 spv::OpPtrEqual, spv::OpPtrNotEqual, spv::OpPtrDiff);
    if (escapes || !has_known_operands(module_, user)) groups_.pin(pointer);
  }

  void note_outside_uses(const Words& variables) {
    const IdSet pinned = pinned_ids(module_);
    for (const Instruction& global : module_.section(Section::Globals)) {
      if (is_private_pointer(global.id()) && !global.is(spv::OpVariable)) groups_.pin(global.id());
    }
    for (const Id variable : variables) {
      if (pinned[variable]) groups_.pin(variable);
    }
    for (const EntryPoint& entry_point : module_.entry_points()) uses_[entry_point.function()].is_entry_point = true;
    for (const Function& function : module_.functions()) {
      FunctionUse& use = uses_[function.id()];
      use.has_fixed_type |= use.is_entry_point ? !use.callers.empty() : pinned[function.id()];
      if (!use.has_fixed_type) continue;
      for (const Instruction* parameter : use.parameters) groups_.pin(parameter->id());
    }
  }

  // Adds the variable to the needs of its users and of all their callers, unless one of them cannot take it.
  bool reserve_parameters(Id variable) {
    Words functions = users_[variable];
    std::unordered_set<Id> seen(functions.begin(), functions.end());
    for (size_t done = 0; done < functions.size(); ++done) {
      const FunctionUse& use = uses_[functions[done]];
      const bool is_full = !use.is_entry_point && use.parameters.size() + use.needs.size() >= kMostParameters;
      if (use.has_fixed_type || is_full) return false;
      module_.budget().spend((1 + use.callers.size()) * Budget::kLookUp);
      for (const Id caller : use.callers) {
        if (seen.insert(caller).second) functions.push_back(caller);
      }
    }
    for (const Id function : functions) uses_[function].needs.push_back(variable);
    return true;
  }

  void localize(const Function& function) {
    std::unordered_map<Id, Id> replacements;
    for (Instruction& instruction : function.body()) {
      if (is_private_pointer(instruction.id()) && !groups_.is_pinned(instruction.id())) {
        module_.set_type(instruction, function_pointer_like(instruction.id()));
      }
    }
    for (const Id variable : uses_[function.id()].needs) {
      if (!groups_.is_pinned(variable)) replacements[variable] = declare_replacement(function, variable);
    }
    update_type(function);

    for (Instruction& user : function.body()) {
      if (user.is(spv::OpFunctionCall)) pass_needs(user);
      if (!has_known_operands(module_, user)) continue;
      for_each_id_operand(module_, user, [&](size_t operand) {
        const auto found = replacements.find(user.operand(operand));
        if (found != replacements.end()) user.set_operand(operand, found->second);
      });
    }
  }

  Id function_pointer_like(Id pointer) {
    return Declarations(module_).pointer_type(spv::StorageClassFunction, module_.type_of(pointer).pointee());
  }

  Id declare_replacement(const Function& function, Id variable) {
    Instruction* const entry_block = function.entry_block();
    if (!entry_block) throw BadModule("a function that is used has no body");
    const Id type = function_pointer_like(variable);
    const WordSpan initializer = module_.definition(variable).operands(1);
    const Instruction& replacement =
        uses_[function.id()].is_entry_point
            ? module_.insert(entry_block->next(), spv::OpVariable, type, {spv::StorageClassFunction}, initializer)
            : module_.insert(*entry_block, spv::OpFunctionParameter, type, {});
    module_.annotations().copy(variable, replacement.id());
    if (!replacement.is(spv::OpVariable)) module_.annotations().remove(replacement.id(), spv::DecorationNonWritable);
    return replacement.id();
  }

  void update_type(const Function& function) {
    Words types;
    for (const Instruction* parameter : function.parameters()) types.push_back(parameter->type());
    Instruction& declaration = *function.declaration;
    if (std::ranges::equal(types, module_.definition(declaration.operand(1)).operands(1))) return;
    declaration.set_operand(1, Declarations(module_).function_type(declaration.type(), types));
  }

  void pass_needs(Instruction& call) {
    Words arguments = uses_[call.operand(0)].needs;
    std::erase_if(arguments, [&](Id variable) { return groups_.is_pinned(variable); });
    if (!arguments.empty()) module_.append_operands(call, arguments);
  }

  PassContext& context_;
  Module& module_;
  PointerGroups groups_;
  std::unordered_map<Id, FunctionUse> uses_;
  std::unordered_map<Id, Words> users_;  // The functions that name each variable.
};

}  // namespace

void fix_localize_globals(PassContext& context) {
  Words variables;
  for (const Instruction& global : context.module.section(Section::Globals)) {
    if (global.is(spv::OpVariable) && global.operand(0) == spv::StorageClassPrivate) variables.push_back(global.id());
  }
  if (variables.empty()) return;
  if (context.module.has_capability(spv::CapabilityLinkage)) return context.skip("other modules may link to this one");
  Localizer(context).run(variables);
}

}  // namespace spvguard::fixes
