// The checks of descriptors and ranges: how often a descriptor is looked up, which sites there are, and the push
// constants.
#include <set>
#include <sstream>

#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

const std::string kResources =
    "#extension GL_EXT_nonuniform_qualifier : require\n"
    "layout(binding = 0) buffer Cell { uint first, second; } cells[];"
    "layout(binding = 2) uniform Light { vec4 color; layout(row_major) mat4 view; vec4 bones[8]; };"
    "layout(binding = 4) uniform texture2D textures[4]; layout(binding = 6) uniform sampler samplers[2];";

Outcome checked(const Words& module, Options options = {}) {
  return rewrite_checked(module, with_bound_state(module, std::move(options)));
}

size_t lookups(const std::string& body) {
  return listing(checked(Glsl{kResources, body}).output, "FunctionCall").size();
}

std::vector<std::string> kinds(const std::string& body, Options options = {}) {
  std::vector<std::string> names;
  for (const Site& site : checked(Glsl{kResources, body}, reporting(std::move(options))).sites)
    names.emplace_back(name(site.kind));
  return names;
}

TEST(BoundState, IsLookedUpOnceForEachDescriptor) {
  EXPECT_EQ(lookups("r = i;"), 0U);
  EXPECT_EQ(lookups("r = uint(color.x + bones[i].y); if (j > 0) r = uint(view[1][2]);"), 1U);
  EXPECT_EQ(lookups("uint k = i; cells[k].first = cells[k].second;"), 1U);
  EXPECT_EQ(lookups("uint k = i; cells[k].first = cells[k + 1].second;"), 2U);
}

// Each loop's header and each call, in the order of the text.
std::string loops_and_calls(const Outcome& outcome) {
  std::string order;
  std::istringstream text(outcome.text);
  for (std::string word; text >> word;) order += word == "OpLoopMerge" ? "L" : word == "OpFunctionCall" ? "c" : "";
  return order;
}

TEST(BoundState, IsLookedUpInFrontOfTheLoopsThatKeepTheIndex) {
  const auto order = [](const std::string& index) {
    return loops_and_calls(checked(
        Glsl{kResources,
             "uint fixed_one = i, moving = i; for (uint a = 0; a < j; ++a) for (uint c = 0; c < j; ++c) { r += cells[" +
                 index + "].first; moving += r; }"}));
  };
  EXPECT_EQ(order("fixed_one + 1"), "cLL");
  EXPECT_EQ(order("fixed_one + a"), "LcL");
  EXPECT_EQ(order("c"), "LLc");
  EXPECT_EQ(order("moving"), "LLc");
  EXPECT_EQ(order("fixed_one / j"), "LLc") << "a division that the shader never reaches may be undefined";
}

TEST(Records, AreWrittenInALoopOnlyIfDriversWouldInlineManyCopies) {
  const auto has_loop = [](const std::string& body, bool shared_limit) {
    Options options = reporting();
    options.loops_share_a_limit = shared_limit;
    const Glsl module{"shared uint a[4]; uint four() { return a[i] + a[j] + a[i * j] + a[i + j]; }", body};
    return loops_and_calls(checked(module, options)).find('L') != std::string::npos;
  };
  EXPECT_FALSE(has_loop("r = four();", false));
  EXPECT_TRUE(has_loop("r = four() + four() + four();", false));
  EXPECT_FALSE(has_loop("r = four() + four() + four();", true));
}

TEST(BoundState, GivesNoSiteToAnAccessThatAnEarlierOneSpeaksFor) {
  EXPECT_THAT(kinds("r = uint(bones[2].x); r += uint(color.x); r += uint(bones[3].x);"),
              ElementsAre("destroyed_resource", "unwritten_descriptor", "unbound_set", "bound_range", "bound_range"));
  EXPECT_THAT(kinds("if (i > 0) r = uint(bones[2].x); r += uint(color.x);"), testing::SizeIs(8));
}

TEST(BoundState, FollowsEachClassesPolicy) {
  Options options;
  options.bounds[MemoryClass::Descriptor] = Policy::Off;
  EXPECT_THAT(kinds("r = uint(color.x);", options), ElementsAre("bound_range"));
  options.bounds[MemoryClass::Uniform] = Policy::Off;
  EXPECT_THAT(kinds("r = uint(color.x);", options), IsEmpty());
}

// A stored baseline names a site by these numbers.
TEST(BoundState, NumbersAnIndexAsTheBoundsPassDoes) {
  const Glsl module{kResources,
                    "r = uint(texelFetch(sampler2D(textures[i], samplers[0]), ivec2(j), 1).x + "
                    "textureLod(sampler2D(textures[i], samplers[j]), vec2(0), 0).x); cells[j].first = r;"};
  const auto descriptor_sites = [](const Outcome& outcome) {
    std::set<std::tuple<uint32_t, uint32_t, Operation, std::string>> sites;
    for (const Site& site : outcome.sites) {
      if (site.kind == FindingKind::Bounds && site.memory == MemoryClass::Descriptor)
        sites.emplace(site.offset, site.ordinal, site.operation, site.variable);
    }
    return sites;
  };
  Options options = reporting();
  options.descriptor_counts = {{0, 0, 1000}};
  EXPECT_EQ(descriptor_sites(checked(module, options)), descriptor_sites(rewrite_checked(module, options)));
}

TEST(BoundState, SaysWhichDescriptorsItCannotTrace) {
  Spirv module = with_buffer({.header = kVariablePointers});
  module.body =
      "%one = OpAccessChain %to_word %b %u1 %u0\n%two = OpAccessChain %to_word %b %u0\n%either = OpSelect %to_word %c "
      "%one %two\nOpStore %either %u1";
  EXPECT_EQ(checked(module).tally("unchecked_descriptor"), 1U);
}

TEST(BoundState, NeedsNoCodeWithoutALayout) {
  const Glsl module{kResources, "r = uint(color.x);"};
  Options options = with_bound_state(module, {});
  options.bound_state.reset();
  const Outcome outcome = rewrite_checked(module, options);
  EXPECT_FALSE(outcome.changed());
  EXPECT_TRUE(outcome.uses_descriptors);
}

TEST(CommandConstants, FollowTheShadersOwnIfThoseLeaveRoom) {
  const auto lacks_room = [](const std::string& members, const std::string& target) {
    return checked(Glsl{kResources + "layout(push_constant) uniform Push {" + members + "};",
                        "r = uint(color.x) + pushed;", "comp", target})
        .lacks_command_constants;
  };
  for (const char* target : {"vulkan1.0", "vulkan1.2"}) {
    EXPECT_FALSE(lacks_room("layout(offset = 244) uint pushed;", target));
    EXPECT_TRUE(lacks_room("layout(offset = 248) uint pushed;", target));
    EXPECT_TRUE(lacks_room("uint pushed; layout(offset = 240) uint padded[1];", target));
  }
}

TEST(CommandConstants, LeaveALoadOfTheWholeBlockItsType) {
  Spirv module = with_buffer({.annotations = "OpDecorate %Push Block\nOpMemberDecorate %Push 0 Offset 0\n",
                              .globals = "%Push = OpTypeStruct %uint\n%to_push = OpTypePointer PushConstant "
                                         "%Push\n%push = OpVariable %to_push PushConstant\n"});
  module.body =
      "%all = OpLoad %Push %push\n%value = OpCompositeExtract %uint %all 0\n%count = OpAccessChain %to_word %b "
      "%u0\nOpStore %count %value";
  EXPECT_FALSE(checked(module).lacks_command_constants);
}

TEST(CallPaths, TellEveryChainOfCallsApart) {
  const Outcome outcome = checked(
      Glsl{"shared uint a[4]; uint leaf() { return a[i]; }\nuint middle() { return leaf() +\nleaf() +\nleaf(); }",
           "r = middle() +\nmiddle() +\nleaf();", "comp", "vulkan1.2", "-g"},
      reporting());
  ASSERT_EQ(outcome.sites.size(), 1U);
  std::set<std::vector<uint32_t>> chains;
  for (uint32_t path = 0; path < 8; ++path) {
    std::vector<uint32_t> lines;
    for (const Call& call : callers_of(outcome.calls, outcome.sites[0], path)) lines.push_back(call.line);
    chains.insert(lines);
  }
  EXPECT_THAT(chains,
              ElementsAre(ElementsAre(101, 200), ElementsAre(101, 201), ElementsAre(102, 200), ElementsAre(102, 201),
                          ElementsAre(103, 200), ElementsAre(103, 201), ElementsAre(202)));
}

TEST(SourceText, ComesFromEitherKindOfDebugInformation) {
  for (const auto& [target, flags] : {std::pair{"vulkan1.0", "-g"}, {"vulkan1.2", "-g"}, {"vulkan1.2", "-gVS"}}) {
    const Outcome outcome = rewrite_checked(
        Glsl{"shared uint a[4];", "r = 1;\r\n\t  a[i] = r;  \r\nr = 2;", "comp", target, flags}, reporting());
    EXPECT_EQ(outcome.sites.at(0).source, "a[i] = r;") << target << flags;
  }
  EXPECT_EQ(rewrite_checked(Glsl{"shared uint a[4];", "a[i] = r;"}, reporting()).sites.at(0).source, "");
}

// Slang's OpSource names no file, and its first string is the source's text.
TEST(SourceText, NamesAModuleWhoseOpSourceDoesNot) {
  const Words module = assemble(R"(
    OpCapability Shader
    OpExtension "SPV_KHR_non_semantic_info"
    %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %text = OpString "void main() {}"
    %library = OpString "library.slang"
    %file = OpString "cull.slang"
    OpSource Unknown 1
    %void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %one = OpConstant %uint 1
    %action = OpTypeFunction %void
    %first_source = OpExtInst %void %debug DebugSource %library %text
    %first_unit = OpExtInst %void %debug DebugCompilationUnit %one %one %first_source %one
    %source = OpExtInst %void %debug DebugSource %file %text
    %unit = OpExtInst %void %debug DebugCompilationUnit %one %one %source %one
    %entry = OpExtInst %void %debug DebugEntryPoint %unit %unit %text %text
    %main = OpFunction %void None %action
    %start = OpLabel
    OpReturn
    OpFunctionEnd)");
  EXPECT_EQ(identify(module).name, "cull.slang");
}

}  // namespace
}  // namespace spvguard::test
