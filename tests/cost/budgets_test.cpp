// What the layer may add to a shader's machine code on AMD's compiler. A budget is a ratio to the same shader with no
// layer, and lies a little above what Mesa 22.3 gives. These are counts, so a busy machine does not change them.
#include <gtest/gtest.h>
#include <spvguard/identity.h>

#include <iostream>

#include "tests/cost/amd_compiler.h"
#include "tests/support/files.h"
#include "tests/support/spirv.h"

namespace spvguard::cost {
namespace {

struct Budget {
  std::string shader;
  double instructions, branches;  // One is added to each count of branches, since a shader may have none.
};

class Cost : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::optional<std::string> reason = reason_to_skip()) GTEST_SKIP() << *reason;
  }

  static void expect_within(const std::vector<Budget>& budgets, const Environment& settings, bool is_robust = false) {
    for (const Budget& budget : budgets) {
      const Words module = test::compile_glsl(test::read_file(SHADERS "/" + budget.shader + ".comp"));
      const test::ScratchFolder dumps;
      Environment layer = settings;
      layer.insert({{"VK_LAYER_PATH", MANIFESTS},
                    {"VK_INSTANCE_LAYERS", "VK_LAYER_SPVGUARD_rewrite"},
                    {"VK_SPVGUARD_PROFILE", "none"},
                    {"VK_SPVGUARD_STRICT", "on"},
                    {"VK_SPVGUARD_DUMP_DIR", dumps.path()}});
      const Counts bare = compile(module, is_robust, {}), guarded = compile(module, is_robust, layer);
      // A layer that did nothing would be within every budget.
      EXPECT_TRUE(std::filesystem::exists(dumps / (hash_text(hash_words(module)) + ".out.spv")))
          << "the layer did not rewrite " << budget.shader;

      const auto ratio = [](uint64_t a, uint64_t b) { return static_cast<double>(a) / static_cast<double>(b); };
      const double instructions = ratio(guarded.instructions, bare.instructions);
      const double branches = ratio(guarded.branches + 1, bare.branches + 1);
      std::cout << budget.shader << ": " << bare.instructions << " instructions become " << guarded.instructions << " ("
                << instructions << "), and " << bare.branches << " branches " << guarded.branches << " (" << branches
                << ")\n";
      EXPECT_LE(instructions, budget.instructions) << budget.shader;
      EXPECT_LE(branches, budget.branches) << budget.shader;
    }
  }
};

TEST_F(Cost, Default) { expect_within({{"filter", 1.95, 1}, {"face_normals", 1.45, 1}, {"row_sums", 1.15, 1}}, {}); }

TEST_F(Cost, ZeroInTheShader) {
  expect_within({{"filter", 4.4, 4}, {"face_normals", 2.2, 2}, {"row_sums", 1.35, 1.2}},
                {{"VK_SPVGUARD_BOUNDS_STORAGE", "zero"}});
}

TEST_F(Cost, ClampInTheShader) {
  expect_within({{"filter", 4.3, 4}, {"face_normals", 2.2, 2}, {"row_sums", 1.4, 1.2}},
                {{"VK_SPVGUARD_BOUNDS_STORAGE", "clamp"}});
}

TEST_F(Cost, BindlessInARobustApplication) { expect_within({{"bindless_particles", 4, 10}}, {}, true); }

}  // namespace
}  // namespace spvguard::cost
