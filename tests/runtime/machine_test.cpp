#include <gmock/gmock.h>

#include "base/format.hpp"
#include "base/host.hpp"
#include "inventory/gpus.hpp"
#include "support/files.hpp"

namespace shakedown {
namespace {

/// A made-up /proc, /sys and /dev.
class Machine : public testing::Test {
 public:
  Machine() { root.write("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:    4000 kB\n"); }

  void plug(const std::string& address, const char* vendor, const char* kind,
            const std::string& driver = "") const {
    const std::string folder = "sys/bus/pci/devices/" + address;
    root.write(folder + "/vendor", vendor);
    root.write(folder + "/class", kind);
    if (!driver.empty())
      std::filesystem::create_symlink("../drivers/" + driver, root.file(folder + "/driver"));
  }

  [[nodiscard]] std::string gpus() const {
    std::string list;
    for (const auto& gpu : inventory::find_gpus(root.path()))
      list += text("{} {};", gpu.backend, gpu.location);
    return list;
  }

  test::TempFolder root;
};

TEST_F(Machine, WithoutLimitsHasWhatTheKernelSays) {
  root.write("proc/self/cgroup", "0::/job\n");
  root.write("sys/fs/cgroup/job/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/cpu.max", "max 100000\n");
  EXPECT_EQ(available_memory(root.path()), 4000 * kibibyte);
  EXPECT_EQ(core_quota(root.path()), std::nullopt);
}

TEST_F(Machine, AnAncestorsLimitCountsAndPageCacheDoesNot) {
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/memory.max", "1000\n");
  root.write("sys/fs/cgroup/job/memory.current", "700\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n");
  root.write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(available_memory(root.path()), 600);
  EXPECT_EQ(core_quota(root.path()), 3);
}

TEST_F(Machine, OldControlGroupsCountToo) {
  root.write("proc/self/cgroup", "4:memory:/job\n3:cpuset:/\n2:cpu,cpuacct:/job\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n");
  root.write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "100\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "200000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(available_memory(root.path()), 900);
  EXPECT_EQ(core_quota(root.path()), 2);
}

TEST_F(Machine, AGpuCountsEvenWithoutADriver) {
  plug("0000:05:00.0", "0x1002\n", "0x120000\n");
  plug("0000:1b:00.0", "0x10de\n", "0x030200\n");
  plug("0000:c1:00.0", "0x1002\n", "0x030000\n", "amdgpu");
  EXPECT_EQ(gpus(), "cuda 0000:1b:00.0;hip 0000:05:00.0;hip 0000:c1:00.0;");
}

TEST_F(Machine, ConsolesBridgesAndSoundAreNoGpus) {
  plug("0000:02:00.0", "0x1a03\n", "0x030000\n", "ast");
  plug("0000:03:00.0", "0x1002\n", "0x030000\n", "radeon");
  plug("0000:07:00.0", "0x10de\n", "0x068000\n");
  plug("0000:08:00.1", "0x10de\n", "0x040300\n");
  EXPECT_EQ(gpus(), "");
}

TEST_F(Machine, ADeviceFileGivesAHiddenGpuAway) {
  root.write("dev/nvidiactl", "");
  EXPECT_EQ(gpus(), "cuda /dev/nvidiactl;");
}

}  // namespace
}  // namespace shakedown
