// The layer on a full disk, on a small stack, and with a module that has run out of ids.
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "tests/layer_faults/fixture.h"

namespace spvguard::test {
namespace {

// These change the whole process, so each runs in a child.
class Disks : public FaultTest {
 protected:
  Disks() {
    create_directory(disk);
    set("dump_dir", disk);
    set("report", disk / "report");
  }

  static void in_child(const std::function<void()>& body) {
    EXPECT_EXIT((body(), std::_Exit(HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), "");
  }

  // Permissions would not stop root. The mount is seen by this process alone, and ends with it.
  bool mount_one_page(unsigned long flags) const {
    const std::string user = std::to_string(getuid()), group = std::to_string(getgid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    std::ofstream{"/proc/self/setgroups"} << "deny";
    std::ofstream{"/proc/self/uid_map"} << "0 " + user + " 1";
    std::ofstream{"/proc/self/gid_map"} << "0 " + group + " 1";
    return mount("none", disk.c_str(), "tmpfs", flags, "nr_blocks=1") == 0;
  }

  bool can_mount() const {
    const pid_t child = fork();
    if (child == 0) std::_Exit(mount_one_page(0) ? 0 : 1);
    int status = 1;
    waitpid(child, &status, 0);
    return status == 0;
  }

  void run_program() const {
    Client client;
    client.create_instance();
    client.create_device();
    for (Word i = 0; i < 2; ++i) EXPECT_TRUE(submit_overrun(client, shaders.variant(i)));
  }

  void expect_one_message_each(int error) const {
    const std::string cause = ": " + std::generic_category().message(error) + "\n";
    EXPECT_EQ(occurrences(log(), "dump_dir: cannot write to " + disk.string() + cause), 1) << log();
    EXPECT_EQ(occurrences(log(), "cannot write the report " + (disk / "report").string() + cause), 1) << log();
    EXPECT_THAT(status().gaps, ElementsAre(HasSubstr("cannot write the report")));
    for (const auto& file : std::filesystem::directory_iterator{disk}) {
      EXPECT_THAT(file.path().filename(), testing::AnyOf("report", "filler"));
    }
  }

  const std::filesystem::path disk = folder / "disk";
};

TEST_F(Disks, ThatAreFullCostOneMessageAndLeaveNoPartOfAFile) {
  if (!can_mount()) GTEST_SKIP() << "this system allows no user namespace, in which to mount a small disk";
  in_child([&] {
    ASSERT_TRUE(mount_one_page(0));
    write_file(disk / "filler", "x");
    run_program();
    expect_one_message_each(ENOSPC);
  });
}

TEST_F(Disks, ThatAreReadOnlyCostOneMessage) {
  if (!can_mount()) GTEST_SKIP() << "this system allows no user namespace, in which to mount a read-only disk";
  in_child([&] {
    ASSERT_TRUE(mount_one_page(MS_RDONLY));
    run_program();
    expect_one_message_each(EROFS);
  });
}

// Writing past the limit raises SIGXFSZ, which ends a program.
TEST_F(Disks, WithALimitOnAFilesSizeEndNoProgram) {
  constexpr rlim_t kBytes = 600;
  ASSERT_GT(as_bytes(shaders.plain).size(), kBytes);
  write_file(disk / "report", std::string(kBytes, '\n'));
  in_child([&] {
    const rlimit limit{kBytes, kBytes};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    run_program();
    expect_one_message_each(EFBIG);
  });
}

// So does SIGPIPE, as under `game 2>&1 | head`.
TEST_F(Disks, AndAStderrThatNobodyReadsEndNoProgram) {
  set("report", "stderr");
  set("log_file", "stderr");
  set("log", "info");
  in_child([&] {
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    run_program();
  });
}

void on_small_stack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, size_t{64} << 10), 0);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

using SmallStack = FaultTest;

TEST_F(SmallStack, HoldsEveryRouteWithEverySettingAndFile) {
  const std::string deep = std::string(10'000, '[') + std::string(10'000, ']');
  write_file(folder / "profiles/game.toml", "[[rule]]\nstage = 'compute'\nbounds = 'clamp'\nmisspelt = 1\n");
  write_file(folder / "profiles/nested.toml", "bounds = " + deep);
  write_file(folder / "vk_layer_settings.txt", "spvguard_rewrite.profile = " + (folder / "profiles").string());
  write_file(folder / "replacements" / (hash_of(shaders.plain) + ".spv"), as_bytes(shaders.plain));
  write_file(folder / "report", R"({"version":1,"deep":)" + deep + R"(,"a":1,"b":2,"c":3})" + "\n");
  set_variable("VK_LAYER_SETTINGS_PATH", folder.path());
  set("replace_dir", folder / "replacements");
  set("dump_dir", folder / "dumps");
  set("fixes", "webgpu");
  set("log", "debug");
  on_small_stack([&] {
    Client client;
    client.create_instance();
    client.create_device();
    for (const Workload& workload : workloads()) workload.run(client, shaders);
    EXPECT_TRUE(submit_overrun(client, shaders));
  });
  EXPECT_THAT(log(), testing::AllOf(HasSubstr("misspelt"), HasSubstr("nested.toml"), HasSubstr("is replaced by")));
  EXPECT_THAT(read_file(folder / "report"), HasSubstr(hash_of(shaders.plain)));
  EXPECT_THAT(status().gaps, IsEmpty());
}

using Limits = FaultTest;

TEST_F(Limits, SendAModuleWithTooManyIdsOnAsItCameWithOneMessage) {
  constexpr size_t kBoundWord = 3;
  Words module = shaders.plain;
  module[kBoundWord] = 0x400000;
  Client client;
  client.create_instance();
  client.create_device();
  const VkShaderModuleCreateInfo code = module_info(module);
  const auto pipelines = client.compute_pipelines(
      {compute_info(stage_info(client.module(module)), {}), compute_info(stage_info({}, &code), {})});
  for (const VkPipeline pipeline : pipelines) EXPECT_THAT(driver.code_of(pipeline), ElementsAre(module));
  EXPECT_THAT(driver.code_of(client.shader_objects({shader_object_info(module)})[0]), ElementsAre(module));
  EXPECT_EQ(occurrences(log(), "\n"), 1);
  EXPECT_THAT(log(), testing::ContainsRegex(hash_of(module) + " goes to the driver as it came: .*bound"));
}

}  // namespace
}  // namespace spvguard::test
