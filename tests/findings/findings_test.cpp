// Findings as text and as JSON, the report file, and the status file.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "cli/common/junit.h"
#include "layer/findings/report.h"
#include "layer/findings/status.h"
#include "layer/os/text.h"
#include "tests/support/files.h"

namespace spvguard::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Finding sample(uint32_t offset = 120, uint64_t hits = 3) {
  const Site site{.operation = Operation::Write,
                  .memory = MemoryClass::Storage,
                  .offset = offset,
                  .entry_points = {{"main", Stage::Compute}},
                  .variable = "scene",
                  .member = "lights[].colors",
                  .set = 0,
                  .binding = 1,
                  .file = "light.comp",
                  .line = 12};
  return {0xabc, "light", site, 9, 4, hits};
}

TEST(Finding, HasEveryFactInItsText) {
  EXPECT_EQ(describe(sample()),
            "out-of-bounds storage write to scene.lights[].colors (set 0, binding 1): index 9, length 4; 3 hits; "
            "shader 0000000000000abc (light), compute main, at light.comp:12");
  const Site image{.memory = MemoryClass::Image, .axis = Axis::X, .signed_index = true, .offset = 77};
  EXPECT_EQ(describe({1, "", image, UINT64_MAX, 320, 1}),
            "out-of-bounds image read: x -1, width 320; 1 hit; shader 0000000000000001, at word 77");
}

TEST(Finding, OfEachKindSaysWhatFailedAndSurvivesJson) {
  const std::pair<FindingKind, std::string> rows[] = {
      {FindingKind::VertexCount, "a mesh's vertex count of 9 is above the declared maximum of 4;"},
      {FindingKind::PrimitiveCount, "a mesh's primitive count of 9 is above the declared maximum of 4;"},
      {FindingKind::VertexIndex, "a primitive's vertex index 9 is not below the vertex count of 4;"},
      {FindingKind::MeshGrid, "a task shader's grid has 9 workgroups in all, and the device allows 4;"},
      {FindingKind::AddressRange, "out-of-bounds storage read of p: byte offset 9 in a buffer of 4 bytes;"},
      {FindingKind::NullAddress, "storage read of p through a null address;"},
      {FindingKind::DestroyedBuffer, "storage read of p in a destroyed buffer: byte offset 9 of 4 bytes;"},
      {FindingKind::UnknownAddress, "storage read of p through the pointer 0x0000000000000009, which is in no buffer;"},
      {FindingKind::MisalignedAddress, "storage read of p at 0x0000000000000009, which is not aligned to 4 bytes;"},
      {FindingKind::UnwrittenDescriptor, "storage read of p: descriptor 9 was never written;"},
      {FindingKind::DestroyedResource, "storage read of p: descriptor 9 refers to something that has been destroyed;"},
      {FindingKind::UnboundSet, "storage read of p: no set with the pipeline's layout is bound there;"},
      {FindingKind::BoundRange, "out-of-bounds storage read of p: byte offset 9 in a bound range of 4 bytes;"},
      {FindingKind::NullDescriptor, "storage read of p through a null descriptor;"}};
  for (const auto& [kind, text] : rows) {
    const Finding finding{1, "", {.memory = MemoryClass::Storage, .variable = "p", .kind = kind}, 9, 4, 1};
    EXPECT_THAT(describe(from_json_line(to_json_line(finding)).value_or(Finding{})), testing::StartsWith(text));
  }
  EXPECT_THAT(describe({1, "", {.kind = FindingKind::AddressRange}, 24, 32, 1}),
              HasSubstr("32 bytes, with too few left"));
}

TEST(Finding, OfTheSanitizerNamesBothSidesAndSurvivesJson) {
  Finding race{1, "", {.variable = "tile", .kind = FindingKind::Race, .subject = "workgroup"}, 5, 1, 1};
  race.details = {.local_invocation = 4,
                  .other = OtherPlace{Operation::Atomic, "", "a.comp", "add(\"x\");", 7, 90, 5},
                  .is_cured_by_promotion = true};
  Finding nan{1, "", {.kind = FindingKind::Nan, .cause = Cause::Operation, .subject = "pow"}, 0, 0, 1};
  nan.details = {.operands = {"-2", "0.5"}, .other = OtherPlace{Operation::Write, "output"}, .fix = "nan_output"};
  Finding hang{1,    "",   {.operation = Operation::Command, .kind = FindingKind::Hang, .cause = Cause::Timeout},
               2100, 2000, 1};
  hang.details = {.shaders = {{1, "sky", Stage::Vertex}, {2, "", Stage::Fragment}}, .device_fault = "page fault"};
  const std::pair<Finding, std::string> rows[] = {
      {race, "race for workgroup variable tile, element 5: a read by invocation 4 and an atomic by invocation 5,"},
      {nan, "NaN from pow(-2, 0.5); it reaches an output;"},
      {hang, "hang: a command has run for 2100 ms;"}};
  for (const auto& [finding, text] : rows) {
    const Finding back = from_json_line(to_json_line(finding)).value_or(Finding{});
    EXPECT_THAT(describe(back), testing::StartsWith(text));
    EXPECT_EQ(to_json_line(back), to_json_line(finding));
    EXPECT_EQ(describe_context(back), describe_context(finding));
  }
}

TEST(Finding, PlacesAMemberWithNoNameByItsOffset) {
  Finding finding{1, "", {.operation = Operation::Write, .member = "0[].2"}};
  EXPECT_EQ(describe_access(finding), "local write to member 0[].2");
  finding.site.byte_offset = 48;
  EXPECT_EQ(describe_access(from_json_line(to_json_line(finding)).value_or(Finding{})),
            "local write to the member at byte 48");
}

TEST(Finding, KeepsItsJsonForm) {
  EXPECT_EQ(to_json_line(sample()),
            R"({"version":1,"shader":"0000000000000abc","name":"light","stage":"compute","entry_point":"main",)"
            R"("kind":"bounds",)"
            R"("operation":"write","memory":"storage","variable":"scene","member":"lights[].colors","set":0,)"
            R"("binding":1,"file":"light.comp","line":12,"offset":120,"check":0,"emitted_as":0,"axis":"index",)"
            R"("index":9,"length":4,"hits":3})");
}

TEST(Finding, KeepsItsContextInJsonAndShowsItAsText) {
  Finding finding = sample();
  finding.site.source = "a[i] = \x1b[2J;";
  finding.context = {"vkCmdDraw",
                     4000,
                     4063,
                     "main",
                     "sky",
                     "clouds",
                     {"Frame", "\"Sky\""},
                     7,
                     Stage::Fragment,
                     {3, 4},
                     {{"shade", "a.frag", 30}, {"", "", 0}}};
  EXPECT_THAT(
      describe_context(from_json_line(to_json_line(finding)).value_or(Finding{})),
      ElementsAre("source:      a[i] = \\x1b[2J;", "called from: shade, at a.frag:30",
                  "command:     vkCmdDraw #4000 or a later one up to #4063 in \"main\"", "labels:      Frame > \"Sky\"",
                  "pipeline:    sky", "resource:    clouds, element 7 of its binding", "first hit:   pixel (3, 4)"));
}

TEST(Finding, SurvivesJsonWithAnyIndexAndSeveralEntryPoints) {
  Finding finding = sample();
  finding.site.entry_points.push_back({"shade", Stage::Fragment});
  EXPECT_THAT(to_json_line(finding),
              HasSubstr(R"("entry_point":"main","also_in":[{"stage":"fragment","entry_point":"shade"}],"kind")"));
  finding.index = UINT64_MAX;
  for (const bool is_signed : {false, true}) {
    finding.site.signed_index = is_signed;
    const Finding back = from_json_line(to_json_line(finding)).value();
    EXPECT_EQ(back.index_text(), is_signed ? "-1" : "18446744073709551615");
    EXPECT_EQ(describe(back), describe(finding));
    EXPECT_EQ(back.key(), finding.key());
  }
}

TEST(Finding, SaysWhenAProofWasWrong) {
  Finding finding = sample();
  finding.site.proven = true;
  EXPECT_THAT(to_json_line(finding), HasSubstr(R"("proven":true)"));
  EXPECT_THAT(describe(from_json_line(to_json_line(finding)).value()), HasSubstr("a fault in spvguard"));
}

TEST(Finding, IsNotReadFromOtherJson) {
  for (const char* line : {"", "[]", "{}", R"({"shader":7})", "{\"version\":1"}) EXPECT_FALSE(from_json_line(line));
  EXPECT_FALSE(from_json_line(to_json_line(sample()).replace(11, 1, "2")));
}

TEST(Finding, CountsOnlyNewHitsOfARecordedSlot) {
  const Identity shader{7, "name"};
  EXPECT_FALSE(make_finding(shader, {}, {5, 0, 0, 0, 0}));
  EXPECT_FALSE(make_finding(shader, {}, {5, 1, 9, 0, 4}, 5));
  const Finding wrapped = make_finding(shader, {}, {2, 1, 9, 1, 4}, UINT32_MAX).value();
  EXPECT_EQ(wrapped.hits, 3);
  EXPECT_EQ(wrapped.index, 0x100000009);
}

TEST(Finding, NamesStayText) {
  Finding finding = sample();
  finding.shader_name = finding.site.variable = finding.site.file = "a\"\n\x1b[2J\xc2\x9b\xff\x7f";
  EXPECT_THAT(describe(finding), HasSubstr(R"(to a"\x0a\x1b[2J\xc2\x9b\xff\x7f.lights)"));
  EXPECT_THAT(to_json_line(finding), HasSubstr(R"("name":"a\"\n\u001b[2J\u009b\ufffd\u007f")"));
  for (const char letter : describe(finding) + to_json_line(finding)) EXPECT_TRUE(letter >= ' ' && letter <= '~');
}

TEST(JUnit, CountsResultsAndEscapesEveryString) {
  using enum JUnitCase::Result;
  const std::vector<JUnitCase> cases{{"g", "fine", Passed, "", "", 1.5},
                                     {"<&>", "\"\x01\xff\uffff", Failed, "a\nb", "one\n]]>"},
                                     {"g", "later", Skipped, "why"}};
  const std::string xml = junit_xml("größe", cases);
  EXPECT_THAT(xml, HasSubstr(R"(<testsuite name="größe" tests="3" failures="1" errors="0" skipped="1">)"));
  EXPECT_THAT(xml, HasSubstr(R"(<testcase classname="g" name="fine" time="1.500" />)"));
  EXPECT_THAT(xml, HasSubstr(R"(<testcase classname="&lt;&amp;>" name="&quot;\x01\xff\xef\xbf\xbf">)"));
  EXPECT_THAT(xml, HasSubstr("<failure message=\"a\\x0ab\">one\n]]&gt;\n</failure>"));
}

class ReportTest : public testing::Test {
 protected:
  static Report::Added add(Report& report, const Finding& finding) { return report.add({&finding, 1}); }

  // Each line's count, as a script that reads the file line by line would see it.
  std::vector<uint64_t> counts() const {
    const std::string text = read_file(path);
    std::vector<uint64_t> hits;
    for (const std::string_view line : split_lines(text)) hits.push_back(from_json_line(line).value().hits);
    return hits;
  }

  ScratchFolder folder;
  std::string path = folder / "report.jsonl";
};

TEST_F(ReportTest, LaterHitsRaiseTheCountAndKeepTheFirstIndex) {
  Report report(path);
  EXPECT_EQ(add(report, sample(1, 9)).first_seen.size(), 1);
  EXPECT_EQ(add(report, sample(2, 1)).first_seen.size(), 1);
  Finding later = sample(1, 1ULL << 63);
  later.index = 1000;
  EXPECT_TRUE(add(report, later).first_seen.empty());
  EXPECT_THAT(counts(), ElementsAre((1ULL << 63) + 9, 1));
  EXPECT_EQ(read_report(path).findings.at(0).index, 9);
}

TEST_F(ReportTest, ThreadsAndKilledProcessesShareOneLineASite) {
  constexpr uint32_t kSites = 5, kRounds = 10, kChildren = 3;
  const auto hit_all = [](Report& report) {
    for (uint32_t hit = 0; hit < kSites * kRounds; ++hit) add(report, sample(hit % kSites, 1));
  };
  Report report(path);
  std::vector<pid_t> children;
  for (uint32_t child = 0; child < kChildren; ++child) {
    children.push_back(fork());
    if (children.back() != 0) continue;
    hit_all(report);
    raise(SIGKILL);
  }
  std::thread other([&] { hit_all(report); });
  hit_all(report);
  other.join();
  for (const pid_t child : children) waitpid(child, nullptr, 0);
  EXPECT_EQ(counts(), std::vector<uint64_t>(kSites, uint64_t{kRounds} * (kChildren + 2)));
}

TEST_F(ReportTest, DropsALineThatACrashCutOff) {
  write_file(path, to_json_line(sample(1)) + "\n" + to_json_line(sample(2)).substr(0, 50));
  EXPECT_EQ(read_report(path).error, "");
  EXPECT_EQ(read_report(path).findings.size(), 1);
  Report report(path);
  add(report, sample(3, 7));
  EXPECT_THAT(counts(), ElementsAre(3, 7));
}

TEST_F(ReportTest, UpdatesLinesThatLostTheirPadding) {
  write_file(path, to_json_line(sample(1)) + "\n" + to_json_line(sample(2)));
  Report report(path);
  add(report, sample(1, 1000));
  add(report, sample(2, 10));
  EXPECT_THAT(counts(), ElementsAre(1003, 13));
}

TEST_F(ReportTest, FollowsAFileThatWasReplaced) {
  Report report(path), other(path);
  add(report, sample(1));
  std::filesystem::remove(path);
  add(other, sample(2, 5));
  add(report, sample(1, 4));
  EXPECT_THAT(counts(), ElementsAre(5, 4));
}

TEST_F(ReportTest, NamesALineThatIsNoFindingAndReadsTheRest) {
  write_file(path, to_json_line(sample()) + "\n\nhello\n" + to_json_line(sample()) + "\n");
  const ReportContents contents = read_report(path);
  EXPECT_THAT(contents.error, HasSubstr("report.jsonl:3:"));
  EXPECT_EQ(contents.findings.at(0).hits, 6);
  EXPECT_THAT(read_report(folder / "absent").error, HasSubstr("No such file"));
}

TEST_F(ReportTest, AFailureToWriteIsSaidOnceAndReachesTheStatusFile) {
  const std::string status_file = folder / "status";
  write_file(status_file, "");
  EXPECT_FALSE(read_status(status_file).loaded);
  setenv(kStatusFileVariable, status_file.c_str(), 1);
  post_status(StatusEvent::Loaded);
  post_status(StatusEvent::Reporting, "GPU\n1");
  post_status(StatusEvent::Reporting, "GPU\n1");
  Report report(folder / "absent/report.jsonl");
  const Report::Added first = add(report, sample(1)), second = add(report, sample(2));
  unsetenv(kStatusFileVariable);

  EXPECT_THAT(first.error, HasSubstr("No such file"));
  EXPECT_EQ(second.error, "");
  EXPECT_EQ(second.first_seen.size(), 1);
  const RunStatus status = read_status(status_file);
  EXPECT_TRUE(status.loaded);
  EXPECT_THAT(status.reporting_devices, ElementsAre("GPU\\x0a1"));
  EXPECT_THAT(status.gaps, ElementsAre(first.error));
}

}  // namespace
}  // namespace spvguard::test
