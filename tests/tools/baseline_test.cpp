// `spvguard baseline`, and the names in JUnit, while a shader is edited and compiled again.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kKnown = "  element = array[index];\n", kOther = "  quotient = array[index + 1];\n";

class LastingBaseline : public testing::Test {
 protected:
  Finished run(const std::string& body, const std::string& options, const std::string& flags = "-g") const {
    write_file(user / "src/pick.comp",
               "#version 460\nlayout(binding = 0) buffer Data { uint divisor, index, quotient, element, array[2]; "
               "};\nvoid main() {\n" +
                   body + "}\n");
    return user.run("glslangValidator --quiet -V " + flags + " src/pick.comp -o pick.spv && spvguard run " + options +
                    " -- one_shader pick.spv");
  }

  Finished update(const std::string& body, const std::string& options = "") const {
    run(body, "--report found.jsonl");
    return user.run("spvguard baseline found.jsonl -o known.jsonl " + options);
  }

  int status(const std::string& body) const { return run(body, "--fail-on-findings --baseline known.jsonl").status; }
  std::string known() const { return read_file(user / "known.jsonl"); }

  User user;
};

TEST_F(LastingBaseline, OutlastsEditsElsewhereButAcceptsNothingNew) {
  EXPECT_THAT(update(kKnown).err, HasSubstr("added: "));
  EXPECT_THAT(known(), AllOf(HasSubstr(R"("statement":"element = array[index];")"), Not(HasSubstr("\"line\""))));
  EXPECT_EQ(status("  // A new comment.\n  divisor += 1;\n" + kKnown), 0);
  EXPECT_EQ(status("\telement=array[ index ];  // Reformatted.\n"), 0);
  EXPECT_EQ(status(kKnown + kOther), 1);
  EXPECT_EQ(status(kKnown + "  index += 1;\n" + kKnown), 1) << "the same statement in a second place";
}

TEST_F(LastingBaseline, WithoutSourceCountsItsPlaces) {
  run(kKnown, "--report found.jsonl", "");
  EXPECT_THAT(user.run("spvguard baseline found.jsonl -o known.jsonl").err, HasSubstr("compile with -g"));
  EXPECT_EQ(run("  divisor += 1;\n" + kKnown, "--fail-on-findings --baseline known.jsonl", "").status, 0);
  EXPECT_EQ(run(kKnown + kOther, "--fail-on-findings --baseline known.jsonl", "").status, 1);
}

TEST_F(LastingBaseline, AnUpdateKeepsCommentsAndDropsWhatIsGone) {
  run(kKnown + kOther, "--report old.jsonl");
  user.run(R"(sed 's/^{/{"comment":"ticket 7",/' old.jsonl > known.jsonl)");
  update(kKnown + kOther);
  EXPECT_THAT(known(), Not(HasSubstr("\"offset\"")));
  EXPECT_THAT(update("\n" + kKnown).err, HasSubstr("dropped: "));
  EXPECT_THAT(known(), AllOf(HasSubstr("ticket 7"), Not(HasSubstr("quotient"))));
  const std::string before = known();
  update(kKnown + kOther, "--only-drop");
  EXPECT_EQ(known(), before);
  write_file(user / "found.jsonl", "cut sh");
  EXPECT_EQ(user.run("spvguard baseline found.jsonl -o known.jsonl").status, 2);
  EXPECT_EQ(known(), before);
}

TEST_F(LastingBaseline, EntriesThatBecomeOneLoseNoComment) {
  const std::string twice = kKnown + "  index += 1;\n" + kKnown;
  run(twice, "--report old.jsonl");
  const std::string commented =
      R"(grep '"offset"' old.jsonl | sed '1s/^{/{"comment":"ticket 7",/; 2s/^{/{"comment":"ticket 8",/')";
  user.run(commented + " > known.jsonl");
  update(twice);
  EXPECT_THAT(known(), HasSubstr(R"("comment":"ticket 7; ticket 8")"));
  user.run(commented + " | sed s/ticket/note/ >> known.jsonl");
  EXPECT_THAT(update(twice).err, AllOf(HasSubstr("dropped: "), HasSubstr("note 7"), HasSubstr("note 8")));
}

TEST_F(LastingBaseline, JUnitNamesStayAndDiffer) {
  const auto names = [&](const std::string& body) {
    run(body, "--junit results.xml");
    return user.run("grep -o '<testcase classname=\"shader[^>]*' results.xml").out;
  };
  const std::string twice = kKnown + "  index += 1;\n" + kKnown, first = names(twice);
  EXPECT_THAT(first, AllOf(HasSubstr("shader.pick.comp"), HasSubstr("in: element = array[index]; (2)")));
  EXPECT_EQ(names("\n  divisor += 1;\n" + twice), first);
}

}  // namespace
}  // namespace spvguard::test
