// The sites of a rewrite, and the code that counts their failures.
#include <spirv/unified1/spirv.hpp>

#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

const std::string kWrite = "%p = OpAccessChain %to_element %a %i\nOpStore %p %u1\n";

std::vector<std::string> described(const Rewritten& result) {
  std::vector<std::string> lines;
  for (const Site& site : result.sites) {
    std::string line = std::string(name(site.operation)) + " " + std::string(name(site.memory)) + " " + site.variable +
                       ":" + site.member;
    if (site.binding) line += " at " + std::to_string(site.set.value()) + "." + std::to_string(*site.binding);
    lines.push_back(line + (site.signed_index ? " signed" : ""));
  }
  return lines;
}

TEST(Sites, NameWhatIsIndexed) {
  const Glsl module{
      R"(
    struct Light { vec3 place; uint colors[3]; };
    layout(set = 1, binding = 2) buffer Scene { Light lights[]; } scenes[2];
    layout(set = 0, binding = 3) uniform Table { uint entries[4]; };
    layout(set = 0, binding = 4, r32ui) uniform uimage1D picture;
    shared uint tile[4];)",
      "scenes[i].lights[j].colors[s] = 1; r = entries[i]; atomicAdd(tile[i], 1); imageStore(picture, s, uvec4(0));"};
  EXPECT_THAT(described(rewrite_checked(module, reporting())),
              ElementsAre("write descriptor scenes: at 1.2", "write storage scenes:[].lights at 1.2",
                          "write storage scenes:[].lights[].colors at 1.2 signed", "read uniform Table:entries at 0.3",
                          "atomic local tile:", "write image picture: at 0.4 signed"));
}

TEST(Sites, GiveAByteOffsetOnlyWhereAMemberHasNoName) {
  const Spirv unnamed = with_buffer({.body = "%p = OpAccessChain %to_word %b %u1 %i\nOpStore %p %u1"});
  EXPECT_EQ(rewrite_checked(unnamed, reporting()).sites.at(0).byte_offset, 4U);
  const Glsl named{"layout(binding = 0) buffer B { uint n, a[]; };", "a[i] = 1;"};
  EXPECT_EQ(rewrite_checked(named, reporting()).sites.at(0).byte_offset, std::nullopt);
}

TEST(Sites, OfACopyAreToldApartByTheirOperation) {
  const Words module =
      Spirv{.body = "%p = OpAccessChain %to_element %a %i\n%q = OpAccessChain %to_element %a %j\nOpCopyMemory %p %q"};
  const Outcome outcome = rewrite_checked(module, reporting());
  EXPECT_THAT(described(outcome), ElementsAre("read local a:", "write local a:"));
  for (uint32_t emitted = 0; const Site& site : outcome.sites) {
    EXPECT_EQ(site.offset, offset_of(module, spv::OpCopyMemory));
    EXPECT_EQ(site.ordinal, 0U);
    EXPECT_EQ(site.emitted_ordinal, emitted++);
  }
}

TEST(Sites, APromotedAccessIsStillTheReadOrWriteThatItsAuthorWrote) {
  const Words module = Spirv{.body =
                                 "%q = OpAccessChain %to_element %a %u0\n%old = OpAtomicIIncrement %uint %q %u2 %u0\n"
                                 "%p = OpAccessChain %to_element %a %i\n%x = OpLoad %uint %p\nOpStore %p %x"};
  const Outcome outcome = rewrite_checked(module, reporting());
  EXPECT_THAT(described(outcome), ElementsAre("read local a:", "write local a:"));
  EXPECT_EQ(outcome.sites.at(0).offset, offset_of(module, spv::OpLoad));
  EXPECT_EQ(outcome.sites.at(1).offset, offset_of(module, spv::OpStore));
}

TEST(Sites, HaveTheirSourceLines) {
  for (const std::string flags : {"", "-g", "-gVS"}) {
    const Outcome outcome = rewrite_checked(
        Glsl{"shared uint a[4];\nvoid f() { a[i] = 1; }", "f();\nif (j > 0)\n  r = a[j];", "comp", "vulkan1.2", flags},
        reporting());
    ASSERT_EQ(outcome.sites.size(), 2U);
    EXPECT_EQ(outcome.sites[0].line, flags.empty() ? 0U : 202U) << flags;
    EXPECT_EQ(outcome.sites[1].line, flags.empty() ? 0U : 101U) << flags;
    EXPECT_EQ(outcome.sites[0].file, flags.empty() ? "" : "shader.comp");
  }
}

TEST(Sites, ListTheEntryPointsThatReachThem) {
  const Spirv module{.globals =
                         "%table = OpTypePointer Private %four\n%entry_of = OpTypePointer Private %uint\n%t = "
                         "OpVariable %table Private",
                     .body = kWrite + "%call = OpFunctionCall %void %vertex_part",
                     .functions = R"(
    %vertex = OpFunction %void None %action
    %vertex_start = OpLabel
    %other_call = OpFunctionCall %void %vertex_part
    OpReturn
    OpFunctionEnd
    %vertex_part = OpFunction %void None %action
    %start = OpLabel
    %q = OpAccessChain %entry_of %t %j
    OpStore %q %u1
    OpReturn
    OpFunctionEnd)",
                     .memory_model = "Logical GLSL450\nOpEntryPoint Vertex %vertex \"other\""};
  const Outcome outcome = rewrite_checked(module, reporting());
  const EntryPointName compute{"main", Stage::Compute}, vertex{"other", Stage::Vertex};
  EXPECT_THAT(outcome.sites.at(0).entry_points, ElementsAre(compute));
  EXPECT_THAT(outcome.sites.at(1).entry_points, ElementsAre(vertex, compute));
}

TEST(Reporting, CountsOnlyWhereACheckHasFailed) {
  const Words module = Spirv{.body = kWrite + "%q = OpAccessChain %to_element %a %j\nOpStore %q %u2"};
  EXPECT_THAT(
      listing(rewrite_checked(module, reporting()).output, "FunctionCall"),
      ElementsAre(
          "unless ULessThan(i, 4): FunctionCall(spvguard_count_finding, LogicalNot(ULessThan(i, 4)), 0, i, 0, 4, 1)",
          "unless ULessThan(j, 4): FunctionCall(spvguard_count_finding, LogicalNot(ULessThan(j, 4)), 5, j, 0, 4, 1)"));
}

TEST(Reporting, LeavesWhatEachPolicyDoes) {
  const Words module = Spirv{.body = kWrite};
  for (const Policy policy : {Policy::Zero, Policy::Clamp, Policy::Driver, Policy::Off}) {
    const Outcome quiet = rewrite_checked(module, under(policy)),
                  counted = rewrite_checked(module, reporting(under(policy)));
    EXPECT_EQ(listing(counted.output, "Store"), listing(quiet.output, "Store"));
    EXPECT_EQ(counts(counted), counts(quiet));
    EXPECT_EQ(counted.sites.size(), policy == Policy::Off ? 0U : 1U);
    EXPECT_THAT(quiet.sites, IsEmpty());
  }
}

TEST(Reporting, RecordsASignedOrWideIndexInTwoWords) {
  const std::pair<const char*, const char*> rows[] = {{"%int", "Bitcast(k), ShiftRightArithmetic(k, 31), 4, 1)"},
                                                      {"%long", "UConvert(k), UConvert(ShiftRightLogical(k, 32)), "}};
  for (const auto& [type, arguments] : rows) {
    const Spirv module{.header = "OpCapability Int64",
                       .globals = "%long = OpTypeInt 64 1\n%k = OpSpecConstant " + std::string(type) + " 0",
                       .body = "%p = OpAccessChain %to_element %a %k\nOpStore %p %u1"};
    EXPECT_THAT(listing(rewrite_checked(module, reporting()).output, "FunctionCall"),
                ElementsAre(HasSubstr(arguments)));
  }
}

TEST(Reporting, CountsAtTheAddressGivenInBothMemoryModels) {
  const std::pair<Spirv, const char*> rows[] = {{{.body = kWrite, .target = "vulkan1.0"}, "], 1, 0, 1)"},
                                                {{.header = "OpCapability VulkanMemoryModel",
                                                  .body = kWrite,
                                                  .target = "vulkan1.3",
                                                  .memory_model = "Logical Vulkan"},
                                                 "], 5, 0, 1)"}};
  for (const auto& [module, scope] : rows) {
    EXPECT_THAT(listing(rewrite_checked(module, reporting()).output, "AtomicIAdd"),
                ElementsAre(testing::AllOf(HasSubstr("AtomicIAdd(Bitcast(CompositeConstruct(4096, 7))[0]["),
                                           testing::EndsWith(scope))));
  }
}

TEST(Reporting, AsksOnceForAllItsSlotsAndNeverForNone) {
  std::vector<uint32_t> requests;
  const Options options{.allocate_slots = [&](uint32_t count) {
    requests.push_back(count);
    return kSlotAddress;
  }};
  rewrite_checked(Spirv{}, options);
  rewrite_checked(Spirv{.body = kWrite + "OpStore %p %u2\nOpStore %p %u3"}, options);
  EXPECT_THAT(requests, ElementsAre(3));
}

TEST(Reporting, WithNoSlotsLeftItStillGuards) {
  const Words module = Spirv{.body = kWrite};
  const Outcome outcome = rewrite_checked(module, {.allocate_slots = [](uint32_t) { return std::nullopt; }});
  EXPECT_TRUE(outcome.out_of_slots);
  EXPECT_THAT(outcome.sites, IsEmpty());
  EXPECT_EQ(outcome.words, rewrite_checked(module).words);
  EXPECT_EQ(counts(outcome), "guarded 1");
}

TEST(Sites, KeepTheirNumberWhenAnEarlierIndexIsProvenOrLeftOut) {
  const auto inner_site = [](const std::string& row, const Options& options) {
    const Glsl module{"layout(binding = 0) buffer B { uint a[4][8]; } b[2];", "b[j].a[" + row + "][s] = 1;"};
    return rewrite_checked(module, reporting(options)).sites.back();
  };
  Options no_descriptors;
  no_descriptors.bounds[MemoryClass::Descriptor] = Policy::Off;
  const auto numbers = [](const Site& site) { return std::pair{site.ordinal, site.emitted_ordinal}; };
  EXPECT_EQ(numbers(inner_site("i", {})), std::pair(2U, 2U));
  EXPECT_EQ(numbers(inner_site("i & 3", {})), std::pair(2U, 1U));
  EXPECT_EQ(numbers(inner_site("i & 3", no_descriptors)), std::pair(2U, 0U));
}

}  // namespace
}  // namespace spvguard::test
