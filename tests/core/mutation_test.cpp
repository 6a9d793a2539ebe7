// Whatever words it is given, a rewrite gives a module or an error: it never crashes, throws or hangs. A mutant that
// is still valid loses nothing.
#include <spvguard/fixes.h>
#include <spvguard/reflect.h>

#include <cstdlib>
#include <random>

#include "tests/core/shaders.h"
#include "tests/support/checker/checker.h"

namespace spvguard::test {
namespace {

const char* const kCompute = R"(
  layout(local_size_x = 8) in;
  layout(constant_id = 0) const uint kSize = 20;
  layout(push_constant) uniform Push { uint u; int x; };
  struct Cell { uint count; vec3 place; uint many[20]; };
  layout(binding = 0) buffer Cells { Cell one; Cell cells[]; };
  layout(binding = 0) buffer Raw { uint64_t wide; uint raw[]; };
  layout(binding = 1) buffer Many { uint8_t bytes[4]; float floats[]; } many[];
  layout(binding = 2, r32ui) uniform uimage2DArray images[2];
  layout(buffer_reference) buffer Far;
  layout(buffer_reference) buffer Far { mat3 m[2]; Far next[2]; };
  layout(binding = 3) uniform Constants { Far far; vec4 tail[4]; };
  shared uint tile[kSize];
  uint pick(inout uint k) { return k++ / u; })";

const char* const kComputeBody = R"(
  for (int k = 0; k < 8 && k < x; ++k) { Cell cell = cells[k]; one = cell; raw[k << x] = tile[pick(i)]; }
  if (u < raw.length()) atomicAdd(cells[u].many[min(u, 7)], atomicMax(tile[gl_LocalInvocationID.x], 1));
  uint copy[20] = one.many;
  switch (x) {
    case 1: r = copy[uint(many[nonuniformEXT(u)].bytes[x])]; break;
    default: many[u].floats[uint(wide)] = modf(tail[u][x], many[1].floats[2]) + far.next[u].m[x][u].y;
  }
  do r += imageAtomicAdd(images[u], ivec3(x), imageLoad(images[j], ivec3(r)).x); while (r < 9);
  imageStore(images[1], ivec3(x), uvec4(bitfieldExtract(r, x, 3)));)";

const char* const kFragment = R"(
  layout(binding = 0) uniform texture2D textures[4];
  layout(binding = 1) uniform sampler samplers[];
  layout(binding = 2) uniform sampler2DMS samples;
  layout(location = 0) in vec4 inputs[3];
  layout(location = 3) flat in int x;
  layout(location = 0) out vec4 colors[2];)";

const char* const kFragmentBody = R"(
  if (x > 9) discard;
  colors[x] = texture(sampler2D(textures[x], samplers[i]), interpolateAtCentroid(inputs[x]).xy);
  for (int k = 0; k != x; k += 2) colors[0] += texelFetchOffset(sampler2D(textures[k], samplers[0]), ivec2(k), x, ivec2(1));
  gl_FragDepth = texelFetch(samples, ivec2(inputs[0]), x)[x] + unpackUnorm4x8(i).x;)";

Words pointers() {
  return with_buffer({.header = kVariablePointers,
                      .annotations = "OpDecorate %to_word ArrayStride 4\nOpDecorate %group Restrict\n"
                                     "%group = OpDecorationGroup\nOpGroupDecorate %group %b",
                      .globals = "%takes_word = OpTypeFunction %uint %to_word",
                      .body = R"(
    %p = OpAccessChain %to_word %b %u1 %i
    %q = OpAccessChain %to_word %b %u0
    %old = OpAtomicIAdd %uint %q %u1 %u0 %u1
    OpBranch %loop
    %loop = OpLabel
    %at = OpPhi %to_word %p %entry %next %loop
    %k = OpPhi %uint %u0 %entry %more %loop
    %next = OpPtrAccessChain %to_word %at %u1
    %either = OpSelect %to_word %c %p %at
    %x = OpFunctionCall %uint %read %either
    %y = OpFunctionCall %uint %read %q
    %e = OpAccessChain %to_element %a %k
    OpCopyMemory %e %q
    %more = OpIAdd %uint %k %x
    %same = OpCopyObject %uint %more
    %again = OpSLessThan %bool %same %u4
    OpLoopMerge %end %loop None
    OpBranchConditional %again %loop %end
    %end = OpLabel)",
                      .functions = R"(
    %read = OpFunction %uint None %takes_word
    %from = OpFunctionParameter %to_word
    %start = OpLabel
    %value = OpLoad %uint %from
    OpReturnValue %value
    OpFunctionEnd)"});
}

// Most changes keep the instructions' lengths, or the reader would refuse nearly every mutant.
void mutate(Words& module, const std::vector<size_t>& starts, std::mt19937& random) {
  const size_t start = starts[random() % starts.size()], other = starts[random() % starts.size()];
  const size_t size = std::max<size_t>(module[start] >> 16, 2);
  Word& operand = module[std::min(start + 1 + random() % (size - 1), module.size() - 1)];
  switch (random() % 8) {
    case 0: module[start] = (module[start] & 0xffff0000) | (module[other] & 0xffff); break;
    case 1: module[start] = (module[start] & 0xffff0000) | (random() % 2 ? 0x7ff0 : random() % 400); break;
    case 2: operand = std::to_array<Word>({0, 1, 64, 0x7fffffff, 0x80000000, ~0U})[random() % 6]; break;
    case 3: module[random() % module.size()] ^= 1U << random() % 32; break;
    case 4:
    case 5: operand += static_cast<Word>(random() % 9) - 4; break;
    default: operand = static_cast<Word>(random() % std::max(module[3], 1U));
  }
}

Options options_for(unsigned seed) {
  Options options = under(seed % 3 ? Policy::Zero : Policy::Clamp);
  options.descriptor_counts = {{0, 1, 5}};
  options.verify_proofs = seed % 5 == 0;
  options.left_to_driver.uniform_tails = seed % 7 == 0;
  for (const Fix& fix : all_fixes()) {
    if (seed % 2 == 0) options.fixes.emplace_back(fix.name);
  }
  return seed % 4 == 3 ? options : reporting(options);
}

// SPVGUARD_TEST_MUTANTS asks for a longer run.
void expect_survives_mutation(const Words& module) {
  for (unsigned seed = 0; seed < 4; ++seed) rewrite_checked(module, options_for(seed));
  std::vector<size_t> starts;
  for (size_t start = 5; start < module.size(); start += module[start] >> 16) starts.push_back(start);

  const char* asked = std::getenv("SPVGUARD_TEST_MUTANTS");
  const unsigned mutants = asked ? std::stoul(asked) : 300;
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < mutants; ++seed) {
    std::mt19937 random(seed);
    Words mutant = module;
    for (auto left = 1 + random() % 3; left > 0; --left) mutate(mutant, starts, random);
    Rewritten result;
    EXPECT_NO_THROW(result = rewrite(mutant, options_for(seed))) << "seed " << seed;
    EXPECT_NO_THROW(reflect(mutant)) << "seed " << seed;
    EXPECT_TRUE(result.ok() || !result.changed()) << "seed " << seed;
    accepted += result.ok();
    if (result.changed() && validation_error(mutant).empty() && validation_error(result.words).empty()) {
      const Losses losses = find_losses(mutant, result.words, options_for(seed), result.summary.features);
      EXPECT_EQ(describe(losses), "") << "seed " << seed;
    }
  }
  EXPECT_GT(accepted, mutants / 10) << "too few mutants got past the reader to test the passes";
  EXPECT_LT(accepted, mutants);
}

TEST(Mutation, Compute) { expect_survives_mutation(Glsl{kCompute, kComputeBody}); }
TEST(Mutation, OptimizedCompute) { expect_survives_mutation(optimized(Glsl{kCompute, kComputeBody})); }
TEST(Mutation, Fragment) { expect_survives_mutation(Glsl{kFragment, kFragmentBody, "frag", "vulkan1.0", "-g"}); }
TEST(Mutation, DebugInfo) { expect_survives_mutation(Glsl{kFragment, kFragmentBody, "frag", "vulkan1.2", "-gVS"}); }
TEST(Mutation, VariablePointers) { expect_survives_mutation(pointers()); }

TEST(Determinism, TheSameInputGivesTheSameWords) {
  for (const Words& module : {Words(Glsl{kCompute, kComputeBody}), pointers()}) {
    for (unsigned seed = 0; seed < 4; ++seed) {
      // The first result stays alive, so the second rewrite works at other addresses.
      const Rewritten first = rewrite(module, options_for(seed));
      Options reordered = options_for(seed);
      std::ranges::reverse(reordered.fixes);
      ASSERT_TRUE(first.changed());
      EXPECT_EQ(rewrite(Words(module), reordered).words, first.words);
    }
  }
}

}  // namespace
}  // namespace spvguard::test
