// The limits that a container, or any other control group (cgroup), puts on this process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

namespace growmlp {

/// SIZE_MAX stands for no limit.
struct ContainerLimits {
  /// The CPU quota, rounded up to whole cores.
  std::size_t cores = SIZE_MAX;
  /// In bytes.
  std::size_t memory = SIZE_MAX;
};

/// The tightest limits of the process's groups and their ancestors, under cgroup v1 or v2. `root`
/// stands for "/", so that a test can supply its own /proc and /sys.
ContainerLimits read_container_limits(const std::filesystem::path& root);

/// This process's limits, as they were at the first call.
const ContainerLimits& container_limits();

}  // namespace growmlp
