#include "base/limits.hpp"

#include <gtest/gtest.h>

#include "checkpoint/saving_budget.hpp"
#include "support/scratch.hpp"

namespace hmr::detail {
namespace {

class Limits : public testing::Test {
 protected:
  void TearDown() override {
    std::filesystem::remove_all(root);
    for (const char* name : {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"})
      unsetenv(name);
  }
  void join(const char* groups) const { test::write_file(root + "/proc/self/cgroup", groups); }
  void limit(const char* file, const char* text) const {
    test::write_file(root + "/sys/fs/cgroup/" + file, text);
  }

  std::string root = test::make_folder();
};

TEST_F(Limits, TheLeastQuotaOfAnyAncestorGivesTheCores) {
  join("0::/pod/job\n");
  limit("pod/job/cpu.max", "max 100000\n");
  EXPECT_EQ(usable_cores(root), SIZE_MAX);
  limit("pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(usable_cores(root), 3);

  join("3:cpuset:/other\n2:cpu,cpuacct:/job\n");
  limit("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  limit("cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(usable_cores(root), SIZE_MAX);
  limit("cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(usable_cores(root), 1);
}

TEST_F(Limits, TheLeastOfTheCgroupsAndSlurmsGivesTheMemory) {
  const std::uint64_t host = usable_memory(root);
  join("0::/job\n");
  limit("job/memory.max", "max\n");
  setenv("SLURM_MEM_PER_NODE", "0", 1);
  EXPECT_EQ(usable_memory(root), host);
  limit("job/memory.high", "1073741824\n");
  EXPECT_EQ(usable_memory(root), 1024 << 20);
  setenv("SLURM_MEM_PER_NODE", "900", 1);
  EXPECT_EQ(usable_memory(root), 900 << 20);
  setenv("SLURM_MEM_PER_CPU", "100", 1);
  setenv("SLURM_CPUS_ON_NODE", "3", 1);
  EXPECT_EQ(usable_memory(root), 300 << 20);
}

// Simulates 1,000 stages of 10 s, each with a result of 1 GB.
TEST(SavingBudget, KeepsToItsShareOnAnyDiskAndSavesEveryStageOnAFastOne) {
  constexpr std::uint64_t kBytes = 1'000'000'000;
  for (const double seconds_to_save : {0.1, 2.0, 30.0}) {
    SavingBudget budget(0.04, 1);
    double now = 0;
    double unsaved = 0;
    int saves = 0;
    for (int stage = 0; stage < 1000; ++stage) {
      now += 10;
      unsaved += 10;
      if (!budget.allows(now, kBytes, unsaved)) continue;
      budget.note_saved(kBytes, seconds_to_save);
      now += seconds_to_save;
      unsaved = 0;
      ++saves;
    }
    EXPECT_LT(saves * seconds_to_save, 0.05 * now);
    EXPECT_GE(saves, seconds_to_save < 1 ? 980 : 10);
  }
}

}  // namespace
}  // namespace hmr::detail
