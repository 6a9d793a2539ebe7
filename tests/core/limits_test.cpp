// Past each limit the core refuses, and says which. Up to them it needs little stack.
#include <pthread.h>
#include <spvguard/fixes.h>
#include <spvguard/reflect.h>
#include <sys/resource.h>

#include <cstdio>
#include <functional>

#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

// The pattern `count` times. In it `#` is the number, from zero, and `+` the next.
std::string repeated(int count, std::string_view pattern) {
  std::string text;
  for (int number = 0; number < count; ++number) {
    for (const char letter : pattern) {
      text += letter == '#' || letter == '+' ? std::to_string(number + (letter == '+')) : std::string(1, letter);
    }
  }
  return text;
}

const std::string kAtomicOnA =
    "%first = OpAccessChain %to_element %a %u0\n%old = OpAtomicIIncrement %uint %first %u2 %u0\n";

// The caps are generous. They are there to end a run that the limit did not.
void expect_refused(const Words& module, const Options& options, const char* message) {
  const auto rewrite_under_caps = [&] {
    const rlimit memory{768 << 20, 768 << 20}, seconds{60, 60};
    if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &seconds) != 0) _exit(3);
    const Rewritten result = rewrite(module, options);
    std::fputs(result.error.c_str(), stderr);
    _exit(result.changed() ? 1 : 0);
  };
  EXPECT_EXIT(rewrite_under_caps(), testing::ExitedWithCode(0), message);
}

TEST(Limits, Size) {
  Words module = Spirv{};
  module.resize((size_t{1} << 26) + 1, 1 << 16);
  expect_refused(module, {}, "larger than the limit of 256 MiB");
}

TEST(Limits, ATinyModuleWithTheLargestIdBound) {
  Words module = Spirv{.body = kAtomicOnA + "%p = OpAccessChain %to_element %a %i\n%x = OpLoad %uint %p"};
  module[3] = 0x3fffff - 2;
  expect_refused(module, {}, "more ids than SPIR-V allows");
  module[3] = 0x400000;
  expect_refused(module, {}, "id bound of 4194304 is over");
}

TEST(Limits, Growth) {
  const Spirv doubling{.globals = "%t0 = OpTypeStruct %four\n" + repeated(28, "%t+ = OpTypeStruct %t# %t#\n") +
                                  "%to_all = OpTypePointer Workgroup %t28\n%all = OpVariable %to_all Workgroup",
                       .body = "%same = OpCopyObject %to_all %all"};
  expect_refused(doubling, {.fixes = {"zero_workgroup"}}, "would add more than the limit");
}

TEST(Limits, WorkOfMatchingAliases) {
  const Spirv views = with_buffer(
      {.annotations = "OpDecorate %t28 Block\nOpDecorate %view DescriptorSet 0\nOpDecorate %view Binding 0\n",
       .globals = "%t0 = OpTypeStruct %uint\n" + repeated(28, "%t+ = OpTypeStruct %t# %t#\n") +
                  "%to_view = OpTypePointer StorageBuffer %t28\n%view = OpVariable %to_view StorageBuffer",
       .body = "%same = OpCopyObject %to_view %view\n%p = OpAccessChain %to_word %b %u0\n"
               "%old = OpAtomicIIncrement %uint %p %u1 %u0"});
  expect_refused(views, {}, "more work than the limit");
}

TEST(Limits, WorkOfManyEntryPointsThatShareManyFunctions) {
  const Spirv module{
      .header = repeated(5000, "OpEntryPoint GLCompute %main \"other#\"\n"),
      .body = kAtomicOnA + "%call = OpFunctionCall %void %f0",
      .functions = repeated(5000,
                            "%f# = OpFunction %void None %action %l# = OpLabel %c# = OpFunctionCall %void %f+ "
                            "OpReturn OpFunctionEnd\n") +
                   "%f5000 = OpFunction %void None %action %last = OpLabel OpReturn OpFunctionEnd"};
  expect_refused(module, {}, "more work than the limit");
}

TEST(Limits, WorkOfCopyingALongNameToEverySite) {
  const Spirv module{.annotations = "OpName %a \"" + std::string(200'000, 'a') + "\"\n",
                     .body = "%p = OpAccessChain %to_element %a %i\n" + repeated(10'000, "%x# = OpLoad %uint %p\n")};
  expect_refused(module, reporting(), "more work than the limit");
}

TEST(Limits, VariablesAtOneBinding) {
  const Spirv module =
      with_buffer({.annotations = repeated(256, "OpDecorate %v# DescriptorSet 0\nOpDecorate %v# Binding 0\n"),
                   .globals = repeated(256, "%v# = OpVariable %to_block StorageBuffer\n"),
                   .body = repeated(256, "%n# = OpArrayLength %uint %v# 1\n") +
                           "%p = OpAccessChain %to_word %b %u0\n%old = OpAtomicIIncrement %uint %p %u1 %u0"});
  expect_refused(module, {}, "more than 256 variables at one binding");
}

TEST(Limits, Parameters) {
  const auto with = [](int count) {
    return Words(Spirv{.functions = "%f = OpFunction %void None %action\n" +
                                    repeated(count, "%p# = OpFunctionParameter %uint\n") +
                                    "%l = OpLabel OpReturn OpFunctionEnd"});
  };
  EXPECT_EQ(rewrite(with(4096)).error, "");
  expect_refused(with(4097), {}, "limit of 4096 parameters");
}

TEST(Limits, StepsOfAChain) {
  const Spirv module{
      .globals = "%odd = OpTypeEvent\n%to_odd = OpTypePointer Private %odd\n%p0 = OpVariable %to_odd Private",
      .body = repeated(256, "%p+ = OpAccessChain %to_odd %p# %i\n")};
  expect_refused(module, {}, "more than 255 deep");
}

// Direct3D allows 4,096 vectors in a constant buffer, and a translator may make each a member.
TEST(Limits, TheWidestStructIsWithinThem) {
  const Spirv module{
      .annotations = "OpDecorate %wide Block\nOpDecorate %four ArrayStride 16\n" +
                     repeated(16'001, "OpMemberDecorate %wide # Offset #00\n"),
      .globals = "%wide = OpTypeStruct " + repeated(16'000, "%uint ") +
                 "%four\n%to_wide = OpTypePointer Uniform %wide\n%to_word = OpTypePointer Uniform %uint\n"
                 "%b = OpVariable %to_wide Uniform\n%last = OpConstant %uint 16000",
      .body = repeated(20'000, "%p# = OpAccessChain %to_word %b %last %i\n%x# = OpLoad %uint %p#\n")};
  EXPECT_EQ(counts(rewrite(Words(module))), "guarded 20000");
  EXPECT_EQ(counts(rewrite(Words(module), {.left_to_driver = {.uniform_tails = true}})), "driver 20000");
}

// --- The stack

// An overflow ends the test program at the thread's guard page.
void on_a_small_stack(std::function<void()> work) {
#ifdef __OPTIMIZE__
  constexpr size_t kStackBytes = 48 << 10;
#else
  constexpr size_t kStackBytes = 128 << 10;
#endif
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, kStackBytes), 0);
  pthread_t thread{};
  const auto start = [](void* argument) -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

Rewritten rewrite_on_a_small_stack(const Words& module, const Options& options) {
  Rewritten result;
  on_a_small_stack([&] { result = rewrite(module, options); });
  return result;
}

// Arrays too long to unroll, %t0 to %t<depth>, around `leaf`. Loops take the most stack to build.
std::string nested_arrays(int depth, const std::string& leaf) {
  return "%vec3 = OpTypeVector %float 3\n%t0 = OpTypeStruct " + leaf + "\n" +
         repeated(depth, "%t+ = OpTypeArray %t# %u99\n");
}

Spirv copying_nested_arrays(int depth, const std::string& storage) {
  const std::string whole = "%t" + std::to_string(depth);
  return {.globals = nested_arrays(depth, "%uint %vec3") + "%to_all = OpTypePointer " + storage + " " + whole +
                     "\n%to_leaf = OpTypePointer " + storage + " %uint\n%all = OpVariable %to_all " + storage,
          .body = "%p = OpAccessChain %to_leaf %all " + repeated(depth, "%i ") +
                  "%u0\n%old = OpAtomicIIncrement %uint %p %u2 %u0\n%x = OpLoad " + whole + " %all\nOpStore %all %x"};
}

TEST(SmallStack, TypesAreTakenApart32Deep) {
  const auto check = [](const std::string& storage, const Options& options) {
    const Rewritten within = rewrite_on_a_small_stack(copying_nested_arrays(30, storage), options);
    EXPECT_EQ(within.error, "");
    EXPECT_TRUE(within.changed());
    EXPECT_THAT(rewrite_on_a_small_stack(copying_nested_arrays(250, storage), options).error,
                HasSubstr("past the limit of 32 levels"));
  };
  check("Workgroup", reporting());
  check("Workgroup", {.atomics = false, .fixes = {"zero_workgroup"}});
  check("StorageBuffer", {.atomics = false, .fixes = {"split_vec3"}});
}

TEST(SmallStack, AliasesAreMatched32Deep) {
  const auto error_at = [](int depth) {
    const std::string inner = "%t" + std::to_string(depth);
    const Spirv module = with_buffer(
        {.annotations = "OpDecorate %outer Block\nOpDecorate %view DescriptorSet 0\nOpDecorate %view Binding 0\n",
         .globals = nested_arrays(depth, "%uint") + "%outer = OpTypeStruct " + inner +
                    "\n%to_view = OpTypePointer StorageBuffer %outer\n%view = OpVariable %to_view StorageBuffer",
         .body = "%same = OpCopyObject %to_view %view\n%p = OpAccessChain %to_word %b %u0\n"
                 "%old = OpAtomicIIncrement %uint %p %u1 %u0"});
    return rewrite_on_a_small_stack(module, {}).error;
  };
  EXPECT_EQ(error_at(30), "");
  EXPECT_THAT(error_at(250), HasSubstr("past the limit of 32 levels"));
}

TEST(SmallStack, TheDeepestTypesAreGuardedAndReflected) {
  const Words module = Spirv{.globals = nested_arrays(254, "%uint") +
                                        "%to_all = OpTypePointer Workgroup %t254\n%all = OpVariable %to_all Workgroup\n"
                                        "%to_part = OpTypePointer Workgroup %t253",
                             .body =
                                 "%p = OpAccessChain %to_part %all %i\n%x = OpLoad %t253 %p\nOpStore %p %x\n"
                                 "%q = OpAccessChain %to_element %all " +
                                 repeated(254, "%j ") + "%u0\n%y = OpLoad %uint %q"};
  EXPECT_EQ(counts(rewrite_on_a_small_stack(module, reporting())), "guarded 3");
  on_a_small_stack([&] { EXPECT_EQ(reflect(module).error, ""); });
}

TEST(SmallStack, LongChainsOfValuesLoopsAndCalls) {
  const std::string loop =
      "OpBranch %before# %before# = OpLabel OpBranch %head# %head# = OpLabel "
      "%n# = OpPhi %uint %v# %before# %step# %again# %v+ = OpIAdd %uint %n# %v# %more# = OpULessThan %bool %v+ %v# "
      "OpLoopMerge %done# %again# None OpBranchConditional %more# %again# %done# %again# = OpLabel "
      "%step# = OpIAdd %uint %n# %v# OpBranch %head# %done# = OpLabel\n";
  const Words module = Spirv{
      .body = "%v0 = OpBitwiseAnd %uint %i %u3\n" + repeated(2000, loop) + "%w0 = OpCopyObject %uint %v2000\n" +
              repeated(2000, "%w+ = OpIAdd %uint %w# %u1\n") +
              "%p = OpAccessChain %to_element %a %v2000\n%q = OpAccessChain %to_element %a %w2000\n"
              "%x = OpLoad %uint %p\n%old = OpAtomicIIncrement %uint %q %u2 %u0\n%call = OpFunctionCall %void %f0",
      .functions = repeated(2000,
                            "%f# = OpFunction %void None %action %l# = OpLabel %c# = OpFunctionCall %void %f+ "
                            "OpReturn OpFunctionEnd\n") +
                   "%f2000 = OpFunction %void None %action %last = OpLabel OpReturn OpFunctionEnd"};
  Options options = reporting();
  EXPECT_EQ(counts(rewrite_on_a_small_stack(module, options)), "guarded 2, promoted 1");
  for (const Fix& fix : all_fixes()) options.fixes.emplace_back(fix.name);
  EXPECT_EQ(rewrite_on_a_small_stack(module, options).error, "");
}

}  // namespace
}  // namespace spvguard::test
