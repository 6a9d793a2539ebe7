// spvguard run, with a shell script that writes what the layer would.
#include "layer/findings/finding.h"
#include "tests/cli/fixture.h"

namespace spvguard::test {
namespace {

using testing::AllOf;
using testing::EndsWith;

std::string finding_line(uint32_t offset, const std::string& variable = "data", uint64_t shader = 0xabc) {
  const Site site{.operation = Operation::Write,
                  .memory = MemoryClass::Storage,
                  .offset = offset,
                  .entry_points = {{"main", Stage::Compute}},
                  .variable = variable};
  return to_json_line({shader, "", site, 9, 4, 2}) + '\n';
}

class Running : public CommandTest {
 protected:
  void set_program(const std::string& findings, const std::string& status = "loaded \nreporting GPU\n", int exit = 0) {
    put("findings", findings);
    put("status", status);
    put("program", "cat findings >> \"$VK_SPVGUARD_REPORT\"; cat status >> \"$SPVGUARD_STATUS_FILE\"; exit " +
                       std::to_string(exit));
  }
  Finished run(const std::string& options) const { return spvguard("run " + options + " -- sh program"); }
};

TEST_F(Running, PassesOnArgumentsStreamsAndStatus) {
  EXPECT_EQ(spvguard("run -- printf '<%s>' '[a,b]' '' --help -- {} check").out, "<[a,b]><><--help><--><{}><check>");
  EXPECT_EQ(shell("echo hello | spvguard run cat").out, "hello\n");
  EXPECT_EQ(spvguard("run -- sh -c 'exit 7'").status, 7);
  EXPECT_EQ(spvguard("run -- sh -c 'kill -KILL $$'").status, 128 + 9);
}

TEST_F(Running, HandsAStopSignalToTheProgram) {
  put("program", "trap 'exit 42' TERM; kill -TERM $PPID; for i in $(seq 300); do sleep 0.1; done");
  EXPECT_EQ(run("").status, 42);
}

TEST_F(Running, AddsTheLayerAndKeepsTheUsersOthers) {
  const std::string show =
      " XDG_DATA_HOME=/none XDG_DATA_DIRS=/none spvguard run -- sh -c 'echo "
      "$VK_INSTANCE_LAYERS,$VK_LAYER_PATH,$VK_ADD_LAYER_PATH'";
  const std::string ours = std::filesystem::canonical(SPVGUARD_COMMAND).parent_path().parent_path().string() +
                           "/share/vulkan/explicit_layer.d";
  EXPECT_EQ(shell(show).out, "VK_LAYER_SPVGUARD_rewrite,," + ours + "\n");
  EXPECT_EQ(shell("VK_INSTANCE_LAYERS=A:B VK_ADD_LAYER_PATH=/a" + show).out,
            "VK_LAYER_SPVGUARD_rewrite:A:B,," + ours + ":/a\n");
  EXPECT_EQ(shell("VK_INSTANCE_LAYERS=A:VK_LAYER_SPVGUARD_rewrite VK_LAYER_PATH=/b" + show).out,
            "A:VK_LAYER_SPVGUARD_rewrite," + ours + ":/b,\n");
}

TEST_F(Running, LeavesAnInstalledLayerOff) {
  EXPECT_EQ(shell("SPVGUARD=1 spvguard run -- sh -c 'echo ${SPVGUARD-unset}'").out, "unset\n");
}

TEST_F(Running, SettingsBecomeVariablesWithAbsolutePaths) {
  EXPECT_EQ(shell("VK_SPVGUARD_BOUNDS=off spvguard run --set bounds=clamp --set dump_dir=dumps --set log_file=stderr "
                  "-- printenv VK_SPVGUARD_BOUNDS VK_SPVGUARD_DUMP_DIR VK_SPVGUARD_LOG_FILE")
                .out,
            "clamp\n" + std::filesystem::weakly_canonical(path("dumps")).string() + "\nstderr\n");
}

TEST_F(Running, RefusesBadUsageBeforeItTouchesAnything) {
  put("old.jsonl", finding_line(1));
  expect_refusal("run", "no program");
  expect_refusal("run --report old.jsonl -- no-such-program", "not on PATH");
  expect_refusal("run --report old.jsonl -- ./old.jsonl", "not an executable");
  expect_refusal("run --report old.jsonl --set bounds=no -- touch ran", "bounds");
  expect_refusal("run --report old.jsonl --baseline absent -- touch ran", "absent");
  expect_refusal("run --report old.jsonl --baseline ./old.jsonl -- touch ran", "overwritten");
  expect_refusal("run --report old.jsonl --junit old.jsonl/x -- touch ran", "cannot write");
  expect_refusal("run --report . -- touch ran", "folder");
  expect_refusal("run stray -- touch ran", "stray");
  EXPECT_EQ(get("old.jsonl"), finding_line(1));
  EXPECT_FALSE(exists("ran"));
}

TEST_F(Running, FindingsEndInASummaryAndFailOnlyOnRequest) {
  set_program(finding_line(1) + finding_line(2));
  const Finished done = run("--report found.jsonl --fail-on-findings");
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, AllOf(HasSubstr("storage write to data: index 9, length 4"), EndsWith("2 findings on GPU\n")));
  EXPECT_EQ(get("found.jsonl"), get("findings"));
  EXPECT_EQ(run("--report found.jsonl").status, 0);
  EXPECT_EQ(run("--fail-on-findings").status, 1);
  EXPECT_EQ(run("--fail-on-findings --report stderr").status, 1);
  EXPECT_FALSE(exists("stderr"));
  EXPECT_EQ(run("--report /dev/stdout").out, get("findings"));
  EXPECT_EQ(run("--set report=other.jsonl --fail-on-findings").status, 1);
  EXPECT_EQ(get("other.jsonl"), get("findings"));
}

TEST_F(Running, ACleanRunEmptiesAnOldReportAndHasItsProgramsStatus) {
  put("found.jsonl", finding_line(1));
  set_program("");
  EXPECT_EQ(run("--report found.jsonl --fail-on-findings").status, 0);
  EXPECT_EQ(get("found.jsonl"), "");
  set_program("", "loaded \nreporting GPU\n", 5);
  EXPECT_EQ(run("--fail-on-findings").status, 5);
}

TEST_F(Running, ARunThatWasNotWatchedNeverPasses) {
  for (const auto& [status, message] : {std::pair<const char*, const char*>{"", "never loaded the layer"},
                                        {"loaded \n", "created no device"},
                                        {"loaded \nreporting GPU\nincomplete slots ran out\n", "slots ran out"}}) {
    set_program("", status);
    expect_refusal("run --fail-on-findings --junit out.xml -- sh program", message);
    EXPECT_THAT(get("out.xml"), AllOf(HasSubstr("errors=\"1\""), HasSubstr(message)));
    expect_refusal("run --report found.jsonl -- sh program", message);
  }
  set_program("garbage\n");
  expect_refusal("run --fail-on-findings -- sh program", "not a finding");
}

TEST_F(Running, SaysWhatWentUncheckedOnceForEachShaderAndStillPasses) {
  set_program("",
              "loaded \nreporting GPU\n"
              "shader 0xa checked 5|1 far too far\n"
              "shader 0xa checked 3|3 far too far\n"
              "shader 0xb checked 4|2 far too far|1 odd <odd>\n"
              "shader 0xc left_out 0\n");
  const Finished done = run("--fail-on-findings --junit out.xml");
  EXPECT_EQ(done.status, 0);
  EXPECT_EQ(done.err,
            "spvguard: checked or proven: 7 accesses in 2 shaders\n"
            "spvguard: unchecked: 5 unprotected accesses in 2 shaders: too far\n"
            "spvguard: unchecked: 1 unprotected access in 1 shader: <odd>\n"
            "spvguard: unchecked: 1 shader left out by only or skip\n"
            "spvguard: no findings on GPU, but 6 unprotected accesses and 1 whole shader went unchecked\n");
  EXPECT_THAT(get("out.xml"), AllOf(HasSubstr(R"(failures="0" errors="0" skipped="3")"),
                                    HasSubstr("5 unprotected accesses in 2 shaders: too far")));

  set_program("", "loaded \nreporting GPU\nshader 0xa checked 5\n");
  EXPECT_EQ(run("--fail-on-findings").err, "spvguard: no findings on GPU\n");
}

TEST_F(Running, ABaselineAcceptsItsOwnSitesWhateverTheirCounts) {
  put("known.jsonl", replaced(finding_line(1), "\"hits\":2", "\"hits\":77") + finding_line(5));
  set_program(finding_line(1));
  const Finished done = run("--fail-on-findings --baseline known.jsonl");
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err,
              AllOf(HasSubstr("besides 1 in the baseline"), HasSubstr("1 of the baseline's entries did not")));
  for (const std::string& other : {finding_line(2), finding_line(1, "data", 0xdef)}) {
    set_program(finding_line(1) + other);
    EXPECT_EQ(run("--fail-on-findings --baseline known.jsonl").status, 1);
  }
}

TEST_F(Running, ABaselineThatCountedOnlyEmittedChecksStillMatches) {
  // The third index of an access whose first two were proven, as version 1 has been written before and after.
  const std::string site =
      R"({"version":1,"shader":"0000000000000abc","stage":"compute","operation":"write","offset":9,)";
  const std::string description =
      R"("memory":"storage","axis":"index","variable":"data","index":9,"length":4,"hits":2,)";
  set_program(site + description + R"("member":"a[][]","check":2,"emitted_as":0})" + "\n");
  for (const auto& [entry, status] : {std::pair{description + R"("member":"a[][]","check":0})", 0},
                                      {description + R"("member":"a[][]","check":1})", 0},
                                      {description + R"("member":"a[]","check":0})", 1},
                                      {R"("check":0})", 0},
                                      {R"("check":3})", 1},
                                      {R"("check":2,"emitted_as":1})", 0},
                                      {R"("check":0,"emitted_as":0})", 1}}) {
    put("known.jsonl", site + entry);
    EXPECT_EQ(run("--fail-on-findings --baseline known.jsonl").status, status) << entry;
  }
}

TEST_F(Running, ABaselineForAnIndexDoesNotAcceptABadAddressOfTheSameAccess) {
  const std::string site =
      R"({"version":1,"shader":"0000000000000abc","stage":"compute","operation":"write","offset":9,)"
      R"("memory":"storage","axis":"index","member":"a","index":9,"length":4,"hits":2,)";
  set_program(site + R"("kind":"null_address","check":1070,"emitted_as":1070})" + "\n");
  for (const auto& [entry, status] : {std::pair{site + R"("check":0})", 1},
                                      {site + R"("check":1070})", 0},
                                      {R"({"kind":"null_address"})", 0},
                                      {R"({"kind":"bounds"})", 1}}) {
    put("known.jsonl", entry);
    EXPECT_EQ(run("--fail-on-findings --baseline known.jsonl").status, status) << entry;
  }
}

TEST_F(Running, OneBaselineEntryAcceptsEveryNullDescriptorAndNoOtherOverrun) {
  const std::string site =
      R"({"version":1,"shader":"0000000000000abc","stage":"compute","operation":"read","memory":"storage","check":0,)"
      R"("labels":["Frame"],"invocation":[1,2,3],"index":9,"length":0,"hits":2,)";
  const std::string nulls = site + R"("kind":"null_descriptor","offset":9})" + "\n" + site +
                            R"("kind":"null_descriptor","offset":20})" + "\n";
  put("known.jsonl", R"({"kind":"null_descriptor","labels":["Another frame"]})");
  set_program(nulls);
  EXPECT_EQ(run("--fail-on-findings --baseline known.jsonl").status, 0);
  set_program(nulls + site + R"("kind":"bounds","offset":9})" + "\n");
  EXPECT_EQ(run("--fail-on-findings --baseline known.jsonl").status, 1);
}

TEST_F(Running, AnEditedBaselineMatchesOnTheFieldsThatItKeeps) {
  set_program(finding_line(1, "lights") + finding_line(2, "lights"));
  for (const auto& [baseline, status] : {std::pair{R"({"variable": "lights", "comment": "known"})", 0},
                                         {"\xef\xbb\xbf[\r\n {\"shader\": \"0xABC\"}\r\n]\r\n", 0},
                                         {R"({"variable": "lights", "operation": "read"})", 1},
                                         {"", 1}}) {
    put("known.jsonl", baseline);
    EXPECT_EQ(run("--fail-on-findings --baseline known.jsonl").status, status) << baseline;
  }
  for (const auto& [baseline, message] : {std::pair{R"({"varible": "x"})", "did you mean 'variable'"},
                                          {R"({"hits": 1})", "every finding"},
                                          {R"({"kind": "nul_address"})", "did you mean 'null_address'"},
                                          {R"({"line": "7"})", "number"},
                                          {R"({"version": "1", "line": 7})", "number"},
                                          {R"({"version": 2, "line": 7})", "newer"},
                                          {"{\"line\": 7}\n\n{oops", "known.jsonl:3: this is not valid JSON"}}) {
    put("known.jsonl", baseline);
    expect_refusal("run --baseline known.jsonl -- sh program", message);
  }
}

TEST_F(Running, JUnitHasACaseForEachFindingAndForTheProgram) {
  put("known.jsonl", finding_line(1));
  set_program(finding_line(1) + finding_line(2, "<a>&\x1b"), "loaded \nreporting GPU\n", 3);
  EXPECT_EQ(run("--junit out.xml --baseline known.jsonl").status, 3);
  EXPECT_THAT(get("out.xml"), AllOf(HasSubstr(R"(tests="4" failures="2" errors="0" skipped="1")"),
                                    HasSubstr("to &lt;a>&amp;\\x1b"), HasSubstr("exited with status 3")));
}

}  // namespace
}  // namespace spvguard::test
