// Checks the fixes that add branches: loop_limit and discard_to_demote.
#include <gtest/gtest.h>
#include <spvguard/fixes.h>

#include <algorithm>

#include "tests/fixes/fixing.h"
#include "tests/support/checker/checker.h"

namespace spvguard::test {
namespace {

Options reporting() {
  Options options = only({});
  options.allocate_slots = [](uint32_t) { return 0x1000; };
  return options;
}

// Caps the module's loops both with and without reporting, and gives the result without.
Fixed capped(const Words& module, uint32_t loops) {
  const Fixed reported = fixed("loop_limit", module, reporting());
  EXPECT_EQ(reported.sites.size(), loops);
  for (const Site& site : reported.sites) {
    EXPECT_EQ(site.operation, Operation::Loop);
    EXPECT_EQ(site.axis, Axis::Iteration);
    EXPECT_EQ(module.at(site.offset) & 0xffff, 246) << "the site is not at an OpLoopMerge";
  }
  Fixed result = fixed("loop_limit", module);
  EXPECT_EQ(result.changes(), loops);
  return result;
}

Assembly with_condition(const std::string& body, bool fragment = false) {
  return {.globals = R"(
      %maybe = OpSpecConstantTrue %bool
      %array = OpTypeArray %uint %u3
      %to_array = OpTypePointer Private %array
      %to_uint = OpTypePointer Private %uint
      %numbers = OpVariable %to_array Private)",
          .body = body,
          .fragment = fragment};
}

TEST(LoopLimit, CapsEveryKindOfLoopThatGlslHas) {
  for (const char* flags : {"", "-g", "-gV"}) {
    const Words module = glsl(R"(
        layout(binding = 0) buffer B { uint n; };
        uint find() { for (;;) { if (n == 3) return 1; n++; } }
        void main() {
          for (uint i = 0; i < n; i++) { barrier(); while (n > 2 && i > 1) n--; }
          do { n += find(); } while (n < 9);
          while (true) { if (n == 1) continue; switch (n) { case 2: return; default: break; } if (n == 4) break; }
          for (;;) { n++; if (n == 7) break; }
        })",
                              "comp", "vulkan1.2", flags);
    EXPECT_EQ(capped(module, 6).count("OpControlBarrier"), 1);
  }
}

TEST(LoopLimit, AddsNoBranchWhereTheLoopHasATest) {
  const Words module = glsl("layout(binding = 0) buffer B { uint n; }; void main() { while (n > 0) n--; }");
  Options options = only({});
  options.loop_limit = 77;
  const Fixed result = fixed("loop_limit", module, options);
  EXPECT_EQ(result.count("OpLabel"), count(module, "OpLabel"));
  EXPECT_EQ(result.count("%uint_77"), 2);
}

TEST(LoopLimit, LeavesALoopThatNeverRepeats) {
  EXPECT_TRUE(needs_nothing("loop_limit", glsl("void main() { do {} while (false); for (;;) break; }")));
}

TEST(LoopLimit, CapsOnlyTheApplicationsLoops) {
  Options options = only({"loop_limit", "zero_workgroup"});
  options.atomics = true;
  const Outcome result = rewrite_checked(glsl(R"(
      shared uint counts[1000];
      void main() { do { uint copy[1000] = counts; } while (atomicAdd(counts[1], 1) < 9); })"),
                                         options);
  EXPECT_EQ(result.count("OpLoopMerge"), 3);
  EXPECT_EQ(result.summary.fixes.at(0).changes, 1);
}

TEST(LoopLimit, CapsLoopsOfOneBlock) {
  capped(with_condition(R"(
      OpBranch %first
      %first = OpLabel
      %i = OpPhi %uint %u0 %entry %next %first
      %next = OpIAdd %uint %i %u1
      OpLoopMerge %endless %first None
      OpBranchConditional %maybe %endless %first
      %endless = OpLabel
      OpLoopMerge %never %endless None
      OpBranch %endless
      %never = OpLabel
      OpUnreachable)"),
         2);
}

// The loop's only way out computes `value`, which `use` needs after the loop. Another loop follows at once.
Assembly leaving_with(const std::string& value, const std::string& use) {
  return with_condition(R"(
      OpBranch %header
      %header = OpLabel
      OpLoopMerge %merge %continue None
      OpBranchConditional %maybe %leave %continue
      %leave = OpLabel
      %sum = OpIAdd %uint %u1 %u2
      %value = )" + value +
                        R"(
      OpBranch %merge
      %continue = OpLabel
      OpBranch %header
      %merge = OpLabel
      %joined = OpPhi %uint %sum %leave %u0 %merge
      )" + use + R"(
      OpLoopMerge %end %merge None
      OpBranchConditional %maybe %end %merge
      %end = OpLabel
      OpReturn)");
}

TEST(LoopLimit, CarriesValuesPastANewExit) {
  const Fixed result = capped(leaving_with("OpIMul %uint %u2 %u3", "%use = OpIAdd %uint %value %joined"), 2);
  EXPECT_EQ(result.count("OpVariable"), 3);
}

TEST(LoopLimit, SaysWhenItCannotCarryAPointer) {
  const Fixed result = capped(leaving_with("OpAccessChain %to_uint %numbers %u1", "OpStore %value %u1"), 1);
  EXPECT_NE(result.skipped_why(), "");
}

TEST(LoopLimit, DropsAPromiseOfHowOftenTheLoopRuns) {
  Assembly module = with_condition(R"(
      OpBranch %loop
      %loop = OpLabel
      OpLoopMerge %end %loop DontUnroll|MinIterations 9
      OpBranchConditional %maybe %loop %end
      %end = OpLabel
      OpReturn)");
  module.target = "vulkan1.2";
  EXPECT_EQ(capped(module, 1).count("DontUnroll"), 1);
}

TEST(LoopLimit, DoesNotAskToBeUnrolledUpToTheLimit) {
  const Assembly module = with_condition(R"(
      OpBranch %loop
      %loop = OpLabel
      OpLoopMerge %end %loop Unroll
      OpBranchConditional %maybe %loop %end
      %end = OpLabel
      OpReturn)");
  EXPECT_EQ(capped(module, 1).count("Unroll"), 0);
}

Words fragment(const std::string& source, const std::string& target = "vulkan1.0") {
  return glsl("layout(location = 0) in float x; layout(location = 0) out float colour;" + source, "frag", target);
}

TEST(DiscardToDemote, GoesOnAfterTheDiscard) {
  for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
    const Words module = fragment(R"(
        void main() {
          if (x < 0) discard;
          for (int i = 0; i < x; i++) { if (i == 3) discard; }
          switch (int(x)) { case 1: discard; default: break; }
          colour = gl_HelperInvocation ? 0 : dFdx(x);
        })",
                                  target);
    const Fixed result = fixed("discard_to_demote", module);
    EXPECT_EQ(result.count("OpDemoteToHelperInvocation"), 3);
    EXPECT_EQ(result.count("OpKill") + result.count("OpTerminateInvocation"), 0);
    EXPECT_EQ(result.count("OpReturn"), 1);
    EXPECT_EQ(result.count("OpIsHelperInvocationEXT"), result.changed() ? 1 : 0);
  }
}

TEST(DiscardToDemote, ReturnsWhereThereIsNothingToGoOnTo) {
  const Fixed result = fixed("discard_to_demote", fragment(R"(
      float pick() { if (x < 0) discard; else return x; }
      void spin() { while (true) { if (x > 1) discard; } }
      void main() { colour = pick(); spin(); discard; })"));
  EXPECT_EQ(result.changes(), 3);
  EXPECT_EQ(result.count("OpReturnValue"), 2);
  EXPECT_EQ(result.count("OpReturn"), 3);
  EXPECT_TRUE(result.summary.features.has(Feature::DemoteToHelperInvocation));
}

// One arm ends with `ending`. The other computes `value`, which `use` needs after them.
Assembly choosing(const std::string& ending, const std::string& value, const std::string& use) {
  return with_condition(R"(
      OpSelectionMerge %merge None
      OpBranchConditional %maybe %drop %keep
      %drop = OpLabel
      )" + ending + R"(
      %keep = OpLabel
      %value = )" + value + R"(
      OpBranch %merge
      %merge = OpLabel
      )" + use + "\nOpReturn",
                        true);
}

TEST(DiscardToDemote, GivesTheHelperTheValuesThatItBypasses) {
  const Fixed result = fixed("discard_to_demote", choosing("OpKill", "OpIAdd %uint %u1 %u2", R"(
      %joined = OpPhi %uint %value %keep
      %use = OpIAdd %uint %value %joined)"));
  EXPECT_EQ(result.count("OpReturn"), 1);
  EXPECT_EQ(result.skipped_why(), "");
}

TEST(DiscardToDemote, ReturnsAndSaysSoWhereItWouldBypassAPointer) {
  const Fixed result =
      fixed("discard_to_demote", choosing("OpKill", "OpAccessChain %to_uint %numbers %u1", "OpStore %value %u1"));
  EXPECT_EQ(result.count("OpReturn"), 2);
  EXPECT_NE(result.skipped_why(), "");
}

TEST(DiscardToDemote, GoesOnAfterACallThatNeverReturnedBefore) {
  Assembly module = choosing("%call = OpFunctionCall %void %kill\nOpUnreachable", "OpIAdd %uint %u1 %u2", "");
  module.functions = "%kill = OpFunction %void None %action\n%start = OpLabel\nOpKill\nOpFunctionEnd";
  EXPECT_EQ(fixed("discard_to_demote", module).count("OpUnreachable"), 0);
}

TEST(DiscardToDemote, NamesTheFeatureThatTheDeviceLacks) {
  Options options = only({});
  options.features = {};
  const Fixed result = fixed("discard_to_demote", fragment("void main() { discard; }"), options);
  EXPECT_FALSE(result.changed());
  EXPECT_EQ(result.skipped_why(), "the device lacks shaderDemoteToHelperInvocation");
}

TEST(AllFixes, LeaveAnEmptyShaderAsItIs) {
  const Words empty = Assembly{.body = "OpReturn"};
  for (const Fix& fix : all_fixes())
    EXPECT_EQ(needs_nothing(std::string(fix.name), empty), fix.apply != nullptr) << fix.name;
}

TEST(AllFixes, KeepAnUnknownInstructionAndWhatItMayName) {
  Words module = Assembly{.globals = "%pointer = OpTypePointer Private %uint\n%named = OpVariable %pointer Private",
                          .body = "OpStore %named %u1\nOpReturn"};
  // The store, which only the return and the function's end follow, gets an opcode that nobody has defined.
  const auto store = module.end() - 5;
  *store = 3 << 16 | 7777;
  const Words unknown(store, store + 3);
  Options options = only({});
  for (const Fix& fix : all_fixes()) options.fixes.emplace_back(fix.name);

  Rewritten result = rewrite(module, options);
  const auto kept = std::ranges::search(result.words, unknown);
  ASSERT_FALSE(kept.empty()) << result.error;
  kept.front() = 3 << 16 | 62;
  *store = kept.front();
  EXPECT_EQ(rewrite_error(module, options, result), "");
  EXPECT_NE(result.summary.fixes.back().skipped_why, "");
}

TEST(AllFixes, PresetsNameOnlyFixesThatExist) {
  for (const Preset& preset : all_presets()) {
    const Options options = only({preset.fixes.begin(), preset.fixes.end()});
    EXPECT_EQ(rewrite_checked(Assembly{.body = "OpReturn"}, options).summary.fixes.size(), preset.fixes.size());
  }
}

}  // namespace
}  // namespace spvguard::test
