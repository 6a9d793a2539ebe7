// Makes a discarded fragment go on running as a helper invocation, as in Direct3D and WGSL, so that its neighbours'
// derivatives stay defined.
//
//     if (alpha < 0.5) discard;    becomes    if (alpha < 0.5) demote;
//
// OpKill ends its block, so there is no next instruction to go on with. The helper branches to the merge block of the
// construct that it is in. If no other path reaches that block, it returns from the function instead.
#include <unordered_set>

#include "core/analysis/call_graph.h"
#include "core/passes/built_ins.h"
#include "core/passes/fixes/support/early_exits.h"

namespace spvguard::fixes {
namespace {

bool discards(const Block& block) { return block.terminator->is(spv::OpKill, spv::OpTerminateInvocation); }

// A function that always discarded never used to return, so its caller may have OpUnreachable after the call.
bool ends_after_call(const Block& block, const std::unordered_set<Id>& now_returning) {
  if (!block.terminator->is(spv::OpUnreachable)) return false;
  for (const Instruction& call : block.instructions()) {
    if (call.is(spv::OpFunctionCall) && now_returning.contains(call.operand(0))) return true;
  }
  return false;
}

// If only a discard or a return can end the loop around it, a helper that stayed in the loop might never stop.
bool can_resume_at_merge(const Constructs& constructs, const Construct& construct) {
  return constructs.has_live_merge(construct) && (!construct.loop || constructs.has_live_merge(*construct.loop));
}

class Demoter {
 public:
  explicit Demoter(PassContext& context) : context_(context), module_(context.module) {}

  void demote_in(const Function& function) {
    flow_.analyze(function);
    const Constructs constructs(module_, flow_);
    std::vector<EarlyExit> exits;
    std::vector<const Block*> returns;
    for (const Block& block : flow_.blocks()) {
      if (!constructs.is_live(block) || (!discards(block) && !ends_after_call(block, now_returning_))) continue;
      now_returning_.insert(function.id());
      if (can_resume_at_merge(constructs, *constructs.around(block))) {
        exits.push_back({&block, constructs.around(block)});
      } else {
        returns.push_back(&block);
      }
    }
    const std::vector<EarlyExit> prepared = prepare_exits(context_, function, constructs, exits);
    std::unordered_set<const Block*> resumed;
    for (const EarlyExit& exit : prepared) {
      resumed.insert(exit.from);
      end_with(*exit.from, [&](Builder& b) { b.emit_void(spv::OpBranch, {exit.construct->merge->id()}); });
    }
    for (const EarlyExit& exit : exits) {
      if (resumed.contains(exit.from)) continue;
      context_.skip("a helper returns early, since the code after its discard needs a pointer or image it lacks");
      returns.push_back(exit.from);
    }
    for (const Block* block : returns) end_with(*block, [&](Builder& b) { emit_return(b, function); });
  }

  bool demoted() const { return !now_returning_.empty(); }

 private:
  void end_with(const Block& block, const auto& terminate) {
    Builder b{module_, before(*block.terminator)};
    if (discards(block)) {
      b.emit_void(spv::OpDemoteToHelperInvocation, {});
      context_.count_changes();
    }
    terminate(b);
    module_.remove(*block.terminator);
  }

  PassContext& context_;
  Module& module_;
  ControlFlow flow_{module_};
  std::unordered_set<Id> now_returning_;
};

// The HelperInvocation built-in need not change when an invocation is demoted.
void replace_helper_built_in(Module& module) {
  std::unordered_set<Id> variables;
  for (const auto& [variable, member] : find_built_ins(module, spv::BuiltInHelperInvocation, spv::StorageClassInput)) {
    if (!member) variables.insert(variable);
  }
  if (variables.empty()) return;
  for (Instruction& load : module.find({spv::OpLoad})) {
    if (variables.contains(load.operand(0))) module.replace(load, spv::OpIsHelperInvocationEXT, {});
  }
}

}  // namespace

void fix_discard_to_demote(PassContext& context) {
  Module& module = context.module;
  if (!module.may_have(spv::OpKill) && !module.may_have(spv::OpTerminateInvocation)) return;
  constexpr Feature kFeature = Feature::DemoteToHelperInvocation;
  if (!module.has_capability(spv::CapabilityDemoteToHelperInvocation) && !context.use_feature(kFeature)) {
    return context.skip("the device lacks " + std::string(name(kFeature)));
  }
  Demoter demoter(context);
  const CallGraph graph(module);
  for (const Id function : graph.callees_first()) demoter.demote_in(module.function(function));
  if (!demoter.demoted()) return;
  module.require_capability(spv::CapabilityDemoteToHelperInvocation);
  module.require_extension("SPV_EXT_demote_to_helper_invocation", spirv_version(1, 6));
  replace_helper_built_in(module);
}

}  // namespace spvguard::fixes
