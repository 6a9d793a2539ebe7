// Takes a derivative where the whole quad still runs, in front of the branch that only a part of it may take.
//
//     if (c) x = dFdx(h);           becomes    d = dFdx(h);  if (c) x = d;
//     if (c) x = texture(t, uv);    becomes    dx = dFdx(uv);  dy = dFdy(uv);  if (c) x = textureGrad(t, uv, dx, dy);
//
// The sampling itself stays, since its descriptor may be valid only inside the branch.
#include "core/analysis/call_graph.h"
#include "core/analysis/image_operands.h"
#include "core/ir/clone.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/implicit_lod.h"
#include "core/passes/fixes/support/speculation.h"

namespace spvguard::fixes {
namespace {

// A derivative cannot leave its function. So a function of one block is inlined where it is called in divergent code.
void inline_divergent_calls(PassContext& context) {
  Module& module = context.module;
  if (!module.may_have(spv::OpFunctionCall)) return;
  const Uniformity uniformity(module, Uniformity::Among::Quad);
  const CallGraph graph(module);
  std::unordered_set<Id> worth_inlining;
  for (const Id id : graph.callees_first()) {
    const Function& function = module.function(id);
    Instructions calls;
    Id block = 0;
    bool has_any = false;
    for (Instruction& instruction : function.body()) {
      if (instruction.is(spv::OpLabel)) block = instruction.id();
      const bool is_wanted = instruction.is(spv::OpFunctionCall) && worth_inlining.contains(instruction.operand(0));
      if (is_wanted && !uniformity.has_uniform_control(block)) calls.emplace_back(instruction);
      has_any |= is_wanted || needs_quad(instruction);
    }
    for (Instruction& call : calls) inline_call(module, function, call);
    context.count_changes(calls.size());
    if (has_any && can_inline(module, function)) worth_inlining.insert(id);
  }
}

class DerivativeHoister {
 public:
  explicit DerivativeHoister(PassContext& context) : context_(context), module_(context.module) {}

  void hoist(const Function& function) {
    speculation_.enter(function);
    std::vector<Hoisted> all;
    Id block = 0;
    for (Instruction& instruction : function.body()) {
      if (instruction.is(spv::OpLabel)) block = instruction.id();
      if (!needs_quad(instruction) || uniformity_.has_uniform_control(block)) continue;
      const Id target = uniformity_.last_uniform_block(block);
      if (const Hoisted hoisted = target ? build(instruction, target) : Hoisted{}; hoisted.x) {
        all.push_back(hoisted);
      } else {
        context_.skip(target ? "a derivative's inputs cannot be had safely before its branch; explicit_lod may do"
                             : "a derivative is in a function that is called in divergent code; explicit_lod may do");
      }
    }
    for (const Hoisted& hoisted : all) use(hoisted);
    context_.count_changes(all.size());
  }

 private:
  // A derivative's value, or a sample's two gradients.
  struct Hoisted {
    Instruction* instruction = nullptr;
    Id x = 0, y = 0;
  };

  Hoisted build(Instruction& instruction, Id target) {
    if (!samples_implicitly(instruction)) return {&instruction, speculation_.value_at(target, instruction.id())};
    const Id coordinate = speculation_.value_at(target, instruction.operand(1));
    if (!coordinate) return {};
    Builder b{module_, speculation_.end_of(target)};
    const Id wide = b.convert(b.shaped_like(b.type_of(coordinate), b.float_type()), coordinate);
    const Word axes = axes_of(module_, instruction.operand(0));
    Words parts;
    for (Word axis = 0; axis < axes; ++axis) {
      parts.push_back(b.type_of(wide).is_vector() ? b.extract(wide, axis) : wide);
      if (ImplicitSample(instruction).is_projective())
        parts.back() = b.binary(spv::OpFDiv, parts.back(), b.extract(wide, axes));
    }
    const Id direction = axes == 1 ? parts[0] : b.construct(b.vector_type(b.float_type(), axes), parts);
    return {&instruction, b.unary(spv::OpDPdx, direction), b.unary(spv::OpDPdy, direction)};
  }

  // A bias of one is the same as gradients that are twice as long.
  void use(Hoisted hoisted) {
    Builder b{module_, before(*hoisted.instruction)};
    if (!hoisted.y) return b.replace(*hoisted.instruction, hoisted.x);
    ImplicitSample sample(*hoisted.instruction);
    if (sample.bias()) {
      const Id scale = b.glsl(GLSLstd450Exp2, b.float_type(), {b.convert(b.float_type(), sample.bias())});
      const Op multiply = b.type_of(hoisted.x).is_vector() ? spv::OpVectorTimesScalar : spv::OpFMul;
      for (Id* gradient : {&hoisted.x, &hoisted.y}) *gradient = b.binary(multiply, *gradient, scale);
    }
    sample.use_gradients(module_, hoisted.x, hoisted.y);
  }

  PassContext& context_;
  Module& module_;
  const Uniformity uniformity_{module_, Uniformity::Among::Quad};
  Speculation speculation_{module_};
};

}  // namespace

void fix_hoist_derivatives(PassContext& context) {
  Module& module = context.module;
  if (!has_any_that_need_quads(module)) return;
  inline_divergent_calls(context);
  DerivativeHoister hoister(context);
  for (const Function& function : module.functions()) {
    if (function.entry_block()) hoister.hoist(function);
  }
}

}  // namespace spvguard::fixes
