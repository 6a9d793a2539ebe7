// The checks of device addresses: what is counted, how often the table is searched, and when there are none.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

const std::string kPointers =
    "#extension GL_EXT_buffer_reference2 : require\n"
    "layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint a[]; };"
    "layout(buffer_reference, buffer_reference_align = 4) buffer Cell { uint value; };"
    "layout(push_constant) uniform Push { Words p, q; Cell cell; };";

Options with_table(Options options = {}) {
  options.address_table = [] { return 0x500000000; };
  return options;
}

size_t searches(const std::string& body) {
  return listing(rewrite_checked(Glsl{kPointers, body}, with_table()).output, "FunctionCall").size();
}

TEST(Addresses, TurnUnsizedArraysIntoGuardedOnes) {
  const Glsl module{kPointers, "p.a[i] = cell.value;"};
  EXPECT_EQ(counts(rewrite_checked(module)), "unsized_device_address 1");
  const Outcome outcome = rewrite_checked(module, with_table());
  EXPECT_EQ(counts(outcome), "guarded 1");
  EXPECT_EQ(outcome.summary.addresses, 2U);
  EXPECT_TRUE(outcome.summary.features.has(Feature::Int64));
}

TEST(Addresses, ThatArePassedOnSayThatTheirBufferMayChange) {
  const Spirv module{.header = "OpCapability Int64\nOpCapability PhysicalStorageBufferAddresses",
                     .annotations = "OpDecorate %address ArrayStride 4",
                     .globals =
                         "%wide = OpTypeInt 64 0\n%start = OpSpecConstant %wide 8192\n"
                         "%address = OpTypePointer PhysicalStorageBuffer %uint",
                     .body =
                         "%p = OpConvertUToPtr %address %start\n%q = OpPtrAccessChain %address %p %i\n"
                         "%either = OpSelect %address %c %p %q\nOpStore %either %u1 Aligned 4",
                     .target = "vulkan1.2",
                     .memory_model = "PhysicalStorageBuffer64 GLSL450"};
  EXPECT_EQ(counts(rewrite_checked(module)), "pointer_arithmetic 1");
  EXPECT_EQ(counts(rewrite_checked(module, with_table())), "guarded 1, passed_on_address 1");
}

TEST(Addresses, ThatModfWritesThroughGetAnAlignedStoreWithOrWithoutTheTable) {
  const Spirv module{.header =
                         "OpCapability Int64\nOpCapability PhysicalStorageBufferAddresses\n"
                         "%glsl = OpExtInstImport \"GLSL.std.450\"",
                     .annotations = "OpDecorate %floats ArrayStride 4",
                     .globals =
                         "%wide = OpTypeInt 64 0\n%start = OpSpecConstant %wide 8192\n"
                         "%half = OpConstant %float 0.5\n%floats = OpTypeArray %float %u4\n"
                         "%to_floats = OpTypePointer PhysicalStorageBuffer %floats\n"
                         "%to_float = OpTypePointer PhysicalStorageBuffer %float",
                     .body =
                         "%p = OpConvertUToPtr %to_floats %start\n%q = OpAccessChain %to_float %p %i\n"
                         "%fraction = OpExtInst %float %glsl Modf %half %q",
                     .target = "vulkan1.2",
                     .memory_model = "PhysicalStorageBuffer64 GLSL450"};
  for (const Options& options : {Options{}, with_table()})
    EXPECT_THAT(listing(rewrite_checked(module, options).output, "Store"), Contains(HasSubstr("Aligned")));
}

TEST(Addresses, AreSearchedOnceForEachRoot) {
  EXPECT_EQ(searches("p.a[i] = p.a[j] + p.a[r];"), 1U);
  EXPECT_EQ(searches("p.a[i] = q.a[j];"), 2U);
  EXPECT_EQ(searches("cell[i].value = cell[j].value;"), 1U);
  EXPECT_EQ(searches("if (i == 0) p.a[i] = 1; p.a[j] = 2;"), 2U);
}

TEST(Addresses, AskForNoTableInAModuleThatFollowsNone) {
  const Options options{.address_table = []() -> uint64_t { throw std::logic_error("asked for the table"); }};
  EXPECT_FALSE(rewrite_checked(Glsl{kPointers, "r = uint(uint64_t(p));"}, options).changed());
}

TEST(Addresses, StayUnprotectedWhereTheyCannotBeChecked) {
  const Glsl module{kPointers, "p.a[i] = 1;"};
  const Options cannot[] = {{.address_table = [] { return std::nullopt; }},
                            with_table({.features = {}}),
                            with_table(under(Policy::Off)),
                            with_table(under(Policy::Driver))};
  for (const Options& options : cannot) {
    const Outcome outcome = rewrite_checked(module, options);
    EXPECT_FALSE(outcome.changed());
    EXPECT_EQ(outcome.summary.unprotected(), 1U);
  }
}

TEST(Addresses, AreOnlyCountedUnderTheDriverPolicy) {
  const Outcome outcome = rewrite_checked(Glsl{kPointers, "p.a[i] = 1;"}, reporting(with_table(under(Policy::Driver))));
  EXPECT_EQ(counts(outcome), "unsized_device_address 1");
  EXPECT_EQ(outcome.sites.size(), 5U);
  EXPECT_THAT(listing(outcome.output, "Store"), Contains(testing::MatchesRegex("Store\\(.*\\[i\\], 1.*")));
}

TEST(Addresses, OfAnAccessWithNoFixedSizeAreCountedAndKeepOthersFromBeingNull) {
  const Glsl module{kPointers +
                        "layout(constant_id = 0) const uint kCount = 2;"
                        "layout(buffer_reference) buffer Some { uint a[kCount]; };"
                        "layout(binding = 0) buffer Table { Some all[4]; };"
                        "uint first_of(uint a[kCount]) { return a[0]; }",
                    "r = first_of(all[i].a);"};
  EXPECT_THAT(counts(rewrite_checked(module, with_table())),
              testing::AllOf(HasSubstr("unchecked_address"), HasSubstr("clamped_without_zero 1")));
}

}  // namespace
}  // namespace spvguard::test
