#include "support/container.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "devices/choice.hpp"

namespace growmlp::test {
namespace {

class Cgroups : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void put(const std::string& file, const std::string& line) const {
    std::filesystem::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file, std::ios::app) << line << '\n';
  }
  void mount(const std::string& top, const std::string& at, const std::string& kind) const {
    put("proc/self/mountinfo", "30 20 0:26 " + top + " " + at + " rw,nosuid shared:4 - " + kind);
  }
  void expect_limits(size_t cores, size_t memory) const {
    const ContainerLimits limits = read_container_limits(root_);
    EXPECT_EQ(limits.cores, cores);
    EXPECT_EQ(limits.memory, memory);
  }

 private:
  std::filesystem::path root_ = testing::TempDir() + "cgroups-" + std::to_string(getpid());
};

TEST_F(Cgroups, WithoutFilesOrLimitsNothingIsLimited) {
  expect_limits(SIZE_MAX, SIZE_MAX);
  mount("/", "/cg", "cgroup2 cgroup2 rw");
  put("proc/self/cgroup", "0::/");
  put("cg/cpu.max", "max 100000");
  put("cg/memory.max", "max");
  expect_limits(SIZE_MAX, SIZE_MAX);
}

TEST_F(Cgroups, Version2TakesTheTightestOfTheAncestors) {
  mount("/", "/cg", "cgroup2 cgroup2 rw,nsdelegate");
  put("proc/self/cgroup", "0::/pod/job");
  put("cg/pod/cpu.max", "250000 100000");
  put("cg/pod/memory.max", "9000");
  put("cg/pod/job/cpu.max", "800000 100000");
  put("cg/pod/job/memory.max", "5000");
  put("cg/pod/neighbour/memory.max", "10");
  expect_limits(3, 5000);
}

TEST_F(Cgroups, Version1FollowsEachControllersOwnGroup) {
  mount("/", "/cg/cpu,cpuacct", "cgroup cgroup rw,cpu,cpuacct");
  mount("/", "/cg/memory", "cgroup cgroup rw,memory");
  put("proc/self/cgroup", "5:cpuset:/\n4:memory:/b/c\n3:cpu,cpuacct:/a\n0::/");
  put("cg/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  put("cg/cpu,cpuacct/cpu.cfs_period_us", "100000");
  put("cg/cpu,cpuacct/a/cpu.cfs_quota_us", "100000");
  put("cg/cpu,cpuacct/a/cpu.cfs_period_us", "50000");
  put("cg/memory/a/memory.limit_in_bytes", "10");
  put("cg/memory/b/memory.limit_in_bytes", "7000");
  put("cg/memory/b/c/memory.limit_in_bytes", "9223372036854771712");
  expect_limits(2, 7000);
}

TEST_F(Cgroups, AContainerMountsOnlyItsOwnPartOfTheTree) {
  mount("/docker/1f", "/cg", "cgroup2 cgroup2 rw");
  put("proc/self/cgroup", "0::/docker/1f/job");
  put("cg/cpu.max", "20000 100000");
  put("cg/job/memory.max", "3000");
  expect_limits(1, 3000);
}

TEST(Defaults, KeepWithinAContainersMemory) {
  EXPECT_EQ(default_memory_budget({}), 400'000'000);
  EXPECT_EQ(default_memory_budget({.memory = 300'000'000}), 150'000'000);
}

#ifdef _WIN32
void setenv(const char* name, const char* value, int /*overwrite*/) { _putenv_s(name, value); }
void unsetenv(const char* name) { _putenv_s(name, ""); }
#endif

TEST(Defaults, KeepWithinAContainersCoresUnlessTheUserSaysOtherwise) {
  // OpenMP reads the variable as it starts, so this needs a new process.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_with_threads = [] { _exit(static_cast<int>(default_threads({.cores = 1}))); };
  setenv("OMP_NUM_THREADS", "7", 1);
  EXPECT_EXIT(exit_with_threads(), testing::ExitedWithCode(7), "");
  unsetenv("OMP_NUM_THREADS");
  EXPECT_EQ(default_threads({.cores = 1}), 1);
}

}  // namespace
}  // namespace growmlp::test
