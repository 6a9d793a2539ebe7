// What is left of a check when the device's robustness can stop the overrun.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

const Options kOnDevice{.device_guards = {.storage = true}};
const std::string kWords = "layout(binding = 0) buffer B { uint a[]; } b;";

std::vector<std::string> on_device(const Glsl& module, const std::string& op, const Options& options = kOnDevice) {
  return listing(rewrite_checked(module, options).output, op);
}

TEST(DeviceGuards, LeaveOnlyACap) {
  const Outcome outcome = rewrite_checked(Glsl{kWords, "b.a[i] = 1;"}, kOnDevice);
  EXPECT_THAT(listing(outcome.output, "Store"), ElementsAre("Store(b[0][UMin(i, 1073741822)], 1)"));
  EXPECT_EQ(outcome.summary.guarded, 1U);
  EXPECT_EQ(outcome.summary.by_device, 1U);
  EXPECT_THAT(describe(outcome.summary), HasSubstr("1 guarded (1: by the device's robustness)"));
}

TEST(DeviceGuards, NeedNoCapForAByteAddressUnlessAMemberComesFirst) {
  EXPECT_THAT(on_device({kWords, "b.a[i >> 2] = 1;"}, "ExtInst"), IsEmpty());
  EXPECT_THAT(on_device({"layout(binding = 0) buffer B { uint n, a[]; } b;", "b.a[i >> 2] = 1;"}, "Store"),
              ElementsAre(HasSubstr("UMin(ShiftRightLogical(i, 2), 1073741821)")));
}

TEST(DeviceGuards, NeighboursShareACapUnlessAMemberComesFirst) {
  const std::string body = "uint k = i; r = b.a[k] + b.a[k + 1] + b.a[k + 2];";
  EXPECT_THAT(on_device({kWords, body}, "ExtInst"),
              ElementsAre(HasSubstr("4294967039, IAdd(ArrayLength(b, 0), 257))")));
  EXPECT_EQ(on_device({"layout(binding = 0) buffer B { uint n, a[]; } b;", body}, "ExtInst").size(), 3U);
}

TEST(DeviceGuards, DoNotReplaceTheChecksThatTheDeviceCannotMake) {
  const auto by_device = [](const Glsl& module, const Options& options = kOnDevice) {
    const Outcome outcome = rewrite_checked(module, options);
    EXPECT_EQ(outcome.summary.guarded, 1U) << module.body;
    return outcome.summary.by_device;
  };
  EXPECT_EQ(by_device({kWords, "r = atomicAdd(b.a[i], 1);"}), 0U);
  EXPECT_EQ(by_device({"layout(binding = 0) buffer B { uint a[4]; } b;", "b.a[i] = 1;"}), 0U);
  EXPECT_EQ(by_device({kWords, "b.a[i] = 1;"}, reporting(kOnDevice)), 0U);
  EXPECT_EQ(by_device({kWords, "b.a[i] = 1;"}, {.bounds = Policies{Policy::Clamp}, .device_guards = {true}}), 0U);

  const Glsl halves{
      "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
      "layout(binding = 0) buffer B { uint16_t a[]; } b;",
      "r = b.a[i];"};
  EXPECT_EQ(by_device(halves), 1U);
  EXPECT_EQ(by_device(halves, {.device_guards = {.storage = true, .storage_rounding = 4}}), 0U);
}

TEST(DeviceGuards, NeverGiveANullAddress) {
  const std::string node =
      "#extension GL_EXT_buffer_reference : require\n"
      "layout(buffer_reference) buffer Node { uint value; }; struct Link { Node to; };";
  const Glsl modules[] = {{node + "layout(binding = 0) buffer B { Node a[]; } b;", "r = b.a[i].value;"},
                          {node + "layout(binding = 0) buffer B { Link a[]; } b;", "Link l = b.a[i]; r = l.to.value;"}};
  for (const Glsl& module : modules) {
    const Outcome outcome = rewrite_checked(module, kOnDevice);
    EXPECT_EQ(outcome.summary.by_device, 0U) << module.body;
    EXPECT_EQ(outcome.output, rewrite_checked(module).output) << module.body;
  }
}

TEST(DeviceGuards, ALoadThatMayFollowAStoreIsStillCompared) {
  const std::string declarations = kWords +
                                   "layout(binding = 0) buffer Alias { uint a[]; } alias;"
                                   "layout(binding = 1) buffer Other { uint a[]; } other;"
                                   "void store() { other.a[j] = 1; }";
  const std::pair<const char*, bool> rows[] = {{"b.a[i] += 1;", false},
                                               {"other.a[i] = 1; r = b.a[j];", false},
                                               {"b.a[i] = 1; r = b.a[j];", true},
                                               {"alias.a[i] = 1; r = b.a[j];", true},
                                               {"while (r < j) b.a[i] += r++;", true},
                                               {"while (r < j) r += b.a[i]; b.a[i] = 1;", false},
                                               {"r = other.a[i]; store();", true}};
  for (const auto& [body, compared] : rows) {
    const Summary summary = rewrite_checked(Glsl{declarations, body}, kOnDevice).summary;
    EXPECT_EQ(summary.guarded - summary.by_device, compared ? 1U : 0U) << body;
  }
}

TEST(DeviceGuards, ALoadOfAVectorAfterAStoreIsVolatile) {
  const std::string vectors = "layout(binding = 0) buffer B { uvec4 a[]; } b;";
  const auto is_volatile = [&](const char* body) {
    return disassemble(rewrite_checked(Glsl{vectors, body}, kOnDevice).output).find("Volatile") != std::string::npos;
  };
  EXPECT_TRUE(is_volatile("b.a[i].x = 1; r = b.a[j].x;"));
  EXPECT_FALSE(is_volatile("r = b.a[j].x; b.a[i].x = 1;"));
}

TEST(DeviceGuards, AHarmlessOverreadNeedsNoBranch) {
  const Glsl module{kWords, "r = b.a[i];"};
  EXPECT_THAT(on_device(module, "BranchConditional", {.device_guards = {.harmless_overreads = true}}), IsEmpty());
  EXPECT_EQ(on_device(module, "BranchConditional", {}).size(), 1U);
}

TEST(DeviceGuards, AUniformTailIsCappedOnlyWhereRangesAreLong) {
  const Glsl module{"layout(binding = 0) uniform U { uvec4 a[4]; } u;", "r = u.a[i].x;"};
  Options options{.left_to_driver = {.uniform_tails = true}, .device_guards = {.uniform = true}};
  EXPECT_THAT(on_device(module, "Store", options), ElementsAre("Store(r, u[0][UMin(i, 268435454)][0])"));
  options.max_uniform_range = 65536;
  EXPECT_THAT(on_device(module, "Store", options), ElementsAre(HasSubstr("Select(ULessThan(i, 4096)")));
}

TEST(SharedBranches, ServeAccessesThatNeedNothingFromEachOther) {
  const std::string pairs = "struct Pair { uint x, y; }; layout(binding = 0) buffer B { Pair a[]; } b;";
  const std::pair<const char*, size_t> rows[] = {{"b.a[k].x = 1; b.a[k].y = k * 2;", 1},
                                                 {"r = b.a[k].x * 2 + b.a[k].y;", 1},
                                                 {"b.a[k].y = b.a[k].x;", 2},
                                                 {"b.a[k].x = 1; barrier(); b.a[k].y = 2;", 2},
                                                 {"b.a[k].x = 1; b.a[k + 1].y = 2;", 2}};
  for (const auto& [body, branches] : rows) {
    EXPECT_EQ(on_device({pairs, std::string("uint k = i; ") + body}, "BranchConditional", {}).size(), branches) << body;
  }
}

}  // namespace
}  // namespace spvguard::test
