// The guards on the counts and vertex indices of mesh shaders, and on the grids of task shaders.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

const std::string kMeshShading = "#extension GL_EXT_mesh_shader : require\n";
const Options kKnownDevice{.max_mesh_grid = MeshGridLimits{{1000, 100, 10}, 5000}};

Glsl mesh(const std::string& body, const std::string& primitive = "triangles") {
  return {kMeshShading + "layout(" + primitive + ", max_vertices = 8, max_primitives = 4) out;" +
              "layout(push_constant) uniform Push { uint n; }; layout(binding = 0) readonly buffer Meshlets { uvec2 "
              "sizes[]; };",
          body, "mesh"};
}

Glsl task(const std::string& grid) { return {kMeshShading, "EmitMeshTasksEXT(" + grid + ");", "task"}; }

TEST(MeshGuards, LeaveWhatIsProvenAlone) {
  for (const Glsl& module :
       {mesh("SetMeshOutputsEXT(8, min(i, 4));"), task("65535, 2, i & 31"),
        mesh("SetMeshOutputsEXT(4, 1); gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, i & 3, 3);")}) {
    const Outcome outcome = rewrite_checked(module, reporting());
    EXPECT_FALSE(outcome.changed()) << module.body;
    EXPECT_EQ(outcome.summary.unprotected(), 0U) << module.body;
  }
}

TEST(MeshGuards, CutCountsToTheDeclaredMaxima) {
  const Outcome outcome = rewrite_checked(mesh("SetMeshOutputsEXT(i, j);"));
  EXPECT_THAT(listing(outcome.output, "SetMeshOutputsEXT"), ElementsAre("SetMeshOutputsEXT(UMin(i, 8), UMin(j, 4))"));
  EXPECT_EQ(counts(outcome), "guarded 1");
}

TEST(MeshGuards, CheckAConstantIndexThatIsPastAConstantCount) {
  EXPECT_EQ(
      counts(rewrite_checked(mesh("SetMeshOutputsEXT(3, 1); gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 3);"))),
      "proven 1, guarded 1");
}

TEST(MeshGuards, CheckTheIndicesOfEveryKindOfPrimitive) {
  const std::pair<std::string, std::string> rows[] = {{"points", "gl_PrimitivePointIndicesEXT[0] = i;"},
                                                      {"lines", "gl_PrimitiveLineIndicesEXT[0] = uvec2(i, j);"}};
  for (const auto& [primitive, store] : rows) {
    const Outcome outcome = rewrite_checked(mesh("SetMeshOutputsEXT(8, 1);" + store, primitive), reporting());
    ASSERT_EQ(outcome.sites.size(), 1U) << primitive;
    EXPECT_EQ(outcome.sites[0].kind, FindingKind::VertexIndex);
  }
}

TEST(MeshGuards, RecordOnlyAVertexCountThatAllInvocationsShare) {
  const auto stores = [](const std::string& count) {
    const Glsl module = mesh("SetMeshOutputsEXT(" + count + ", 1); gl_PrimitiveTriangleIndicesEXT[0] = uvec3(j);");
    return listing(rewrite_checked(module).output, "Store").size();
  };
  EXPECT_EQ(stores("min(n - gl_WorkGroupID.x * 8, 8)"), 2U);
  EXPECT_EQ(stores("sizes[gl_WorkGroupID.x].x"), 2U);
  EXPECT_EQ(stores("sizes[gl_LocalInvocationIndex].x"), 1U);
  EXPECT_EQ(stores("n + gl_LocalInvocationIndex"), 1U);
  EXPECT_EQ(stores("i"), 1U);
}

TEST(MeshGuards, DoNotRenumberTheCheckOfAStoresOwnIndex) {
  const Outcome outcome =
      rewrite_checked(mesh("SetMeshOutputsEXT(8, 1); gl_PrimitiveTriangleIndicesEXT[i] = uvec3(j);"), reporting());
  ASSERT_EQ(outcome.sites.size(), 2U);
  EXPECT_EQ(outcome.sites[0].kind, FindingKind::Bounds);
  EXPECT_EQ(outcome.sites[0].emitted_ordinal, 0U);
  EXPECT_EQ(outcome.sites[1].offset, outcome.sites[0].offset);
  EXPECT_NE(outcome.sites[1].ordinal, outcome.sites[0].ordinal);
}

TEST(MeshGuards, NeedTheDevicesLimitsForAGrid) {
  const Outcome unknown = rewrite_checked(task("i, 1, 1"));
  EXPECT_FALSE(unknown.changed());
  EXPECT_EQ(counts(unknown), "unknown_mesh_grid 1");

  const auto axes = [](const std::string& grid) {
    std::vector<Axis> checked;
    for (const Site& site : rewrite_checked(task(grid), reporting(kKnownDevice)).sites) checked.push_back(site.axis);
    return checked;
  };
  EXPECT_THAT(axes("i, 1, 5"), ElementsAre(Axis::X));
  EXPECT_THAT(axes("i, 1, 6"), ElementsAre(Axis::X, Axis::Index));
  EXPECT_THAT(axes("1, 101, j"), ElementsAre(Axis::Y, Axis::Z));
}

TEST(MeshGuards, CountWhatTheyLeaveUnchecked) {
  EXPECT_EQ(counts(rewrite_checked(mesh("SetMeshOutputsEXT(i, j);"), under(Policy::Off))), "bounds_off 1");
  const Glsl older{"#extension GL_NV_mesh_shader : require\n", "gl_TaskCountNV = i;", "task"};
  EXPECT_EQ(counts(rewrite_checked(older)), "nv_mesh_output 1");
}

}  // namespace
}  // namespace spvguard::test
