// Moves the values that a new exit would skip into variables.
#include "core/passes/fixes/support/early_exits.h"

#include <unordered_map>

#include "core/ir/operands.h"
#include "core/passes/fixes/support/zeroing.h"

namespace spvguard::fixes {
namespace {

bool is_debug_info(const Module& module, const Instruction& instruction) {
  return module.extended_number(instruction, InstructionSet::DebugInfo).has_value();
}

class ExitPreparer {
 public:
  ExitPreparer(PassContext& context, const Function& function, const Constructs& constructs)
      : module_(context.module),
        function_(function),
        constructs_(constructs),
        flow_(constructs.flow()),
        zeroer_(context),
        is_blocked_(constructs.all().size()) {
    for (const Block& block : flow_.blocks()) {
      const Construct* construct = constructs.around(block);
      if (!construct || !construct->parent) continue;
      for (const Instruction& instruction : block.instructions()) {
        if (instruction.type()) origins_[instruction.id()] = construct;
      }
    }
  }

  void run(std::vector<EarlyExit>& exits) {
    record_exits(exits);
    find_blocked(exits);
    std::erase_if(exits, [&](const EarlyExit& exit) { return is_blocked_[exit.construct->number]; });
    record_exits(exits);
    for_each_use([&](Instruction& user, size_t operand, const Block& at) {
      if (user.removed() || !bypassed_in(user.operand(operand), at)) return;
      if (is_debug_info(module_, user)) return module_.remove(user);
      user.set_operand(operand, reload(user.operand(operand), user.is(spv::OpPhi) ? *at.terminator : user));
    });
    for (const EarlyExit& exit : exits) extend_phis(exit);
  }

 private:
  // Records for each construct the innermost one with a new exit, among itself and those around it.
  void record_exits(const std::vector<EarlyExit>& exits) {
    exited_.assign(constructs_.all().size(), nullptr);
    for (const EarlyExit& exit : exits) exited_[exit.construct->number] = exit.construct;
    for (const Construct& construct : constructs_.all()) {
      if (!exited_[construct.number] && construct.parent) exited_[construct.number] = exited_[construct.parent->number];
    }
  }

  // The innermost construct whose new exit reaches the block `use` without computing the value. Null if there is none.
  const Construct* bypassed_in(Id value, const Block& use) const {
    const auto origin = origins_.find(value);
    const Construct* construct = origin == origins_.end() ? nullptr : exited_[origin->second->number];
    return construct && !constructs_.contains(*construct, use) ? construct : nullptr;
  }

  // A phi uses its operand at the end of the block that it comes from.
  void for_each_use(const auto& visit) const {
    for (const Block& block : flow_.blocks()) {
      for (Instruction& user : block.instructions()) {
        const bool is_phi = user.is(spv::OpPhi);
        for_each_id_operand(module_, user, [&](size_t operand) {
          if (is_phi && operand % 2 == 1) return;
          const Block& at = is_phi ? flow_.block(user.operand(operand + 1)) : block;
          if (constructs_.around(at) && origins_.contains(user.operand(operand))) visit(user, operand, at);
        });
      }
    }
  }

  static void for_each_phi(const Block& block, const auto& visit) {
    for (Instruction& phi : InstructionRange(block.label->next(), *after(*block.label).next)) {
      if (phi.is(spv::OpPhi)) visit(phi);
    }
  }

  void find_blocked(const std::vector<EarlyExit>& exits) {
    for_each_use([&](const Instruction& user, size_t operand, const Block& at) {
      const Id value = user.operand(operand);
      const Construct* construct = bypassed_in(value, at);
      if (!construct || is_debug_info(module_, user) || (fits_variable(value) && has_known_operands(module_, user)))
        return;
      for (; construct && !constructs_.contains(*construct, at); construct = exited_[construct->parent->number]) {
        module_.budget().spend(1);
        is_blocked_[construct->number] = true;
      }
    });
    for (const EarlyExit& exit : exits) {
      for_each_phi(*exit.construct->merge, [&](const Instruction& phi) {
        if (comes_from(*exit.construct, first_value(phi, exit)) && !fits_variable(phi.id())) {
          is_blocked_[exit.construct->number] = true;
        }
      });
    }
  }

  bool fits_variable(Id value) { return zeroer_.has_null(module_.type_of(value)); }

  bool comes_from(const Construct& construct, Id value) const {
    const auto origin = origins_.find(value);
    return origin != origins_.end() && construct.contains(*origin->second);
  }

  // The phi's operand for the first live edge out of the construct. Other edges do not count: the merge block may also
  // be the header of a loop.
  Id first_value(const Instruction& phi, const EarlyExit& exit) const {
    for (size_t operand = 0; operand + 1 < phi.operand_count(); operand += 2) {
      const Block& parent = flow_.block(phi.operand(operand + 1));
      if (constructs_.is_live(parent) &&
          (&parent == exit.construct->header || constructs_.contains(*exit.construct, parent))) {
        return phi.operand(operand);
      }
    }
    throw BadModule("a phi has no operand for one of its block's predecessors");
  }

  void extend_phis(const EarlyExit& exit) {
    for_each_phi(*exit.construct->merge, [&](Instruction& phi) {
      Id value = first_value(phi, exit);
      if (const auto original = reloads_.find(value); original != reloads_.end()) {
        value = reload(original->second, *exit.from->terminator);
      } else if (comes_from(*exit.construct, value)) {
        value = reload(value, *exit.from->terminator);
      }
      module_.append_operands(phi, {value, exit.from->id()});
    });
  }

  Id reload(Id value, Instruction& user) {
    Builder b{module_, before(user)};
    const Id loaded = converted(b, b.type_of(value), b.load(variable_for(value)));
    if (module_.annotations().has(value, spv::DecorationNonUniform)) {
      module_.annotations().add(loaded, spv::DecorationNonUniform);
    }
    reloads_[loaded] = value;
    return loaded;
  }

  Id variable_for(Id value) {
    Id& variable = variables_[value];
    if (variable) return variable;
    Builder b{module_, after(module_.definition(value))};
    const Type type = b.variable_type(b.type_of(value));
    variable = b.local_variable(function_, type, b.null(type));
    b.store(variable, converted(b, type, value));
    return variable;
  }

  Module& module_;
  const Function& function_;
  const Constructs& constructs_;
  const ControlFlow& flow_;
  Zeroer zeroer_;
  std::unordered_map<Id, const Construct*> origins_;  // Of the values that are computed in a construct.
  std::vector<const Construct*> exited_;
  std::vector<bool> is_blocked_;
  std::unordered_map<Id, Id> variables_;
  std::unordered_map<Id, Id> reloads_;  // The value that each load stands for.
};

}  // namespace

std::vector<EarlyExit> prepare_exits(PassContext& context, const Function& function, const Constructs& constructs,
                                     std::vector<EarlyExit> exits) {
  if (!exits.empty()) ExitPreparer(context, function, constructs).run(exits);
  return exits;
}

void emit_return(Builder& b, const Function& function) {
  const Type type = b.module().type(function.declaration->type());
  if (type.is(spv::OpTypeVoid)) return b.emit_void(spv::OpReturn, {});
  ZeroValues zeros;
  b.emit_void(spv::OpReturnValue, {zeros.has_zero(type) ? zeros.zero(b, type) : b.emit(spv::OpUndef, type, {})});
}

}  // namespace spvguard::fixes
