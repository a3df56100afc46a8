#include "support/container.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace growmlp {
namespace {

using std::size_t;
using std::filesystem::path;

/// The positive numbers that a file starts with. An unlimited group has "max" or -1 there.
std::vector<size_t> leading_numbers(const path& file) {
  std::ifstream stream(file);
  std::vector<size_t> numbers;
  for (std::int64_t number = 0; stream >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

/// Applies one group's limits. It has only the files of its own version and controllers.
void tighten(ContainerLimits& limits, const path& group) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const size_t bytes : leading_numbers(group / name))
      limits.memory = std::min(limits.memory, bytes);
  }
  // A quota of CPU time and then its period: in one file under v2, and in two under v1.
  std::vector<size_t> times;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    for (const size_t time : leading_numbers(group / name)) times.push_back(time);
  }
  if (times.size() == 2) limits.cores = std::min(limits.cores, (times[0] - 1) / times[1] + 1);
}

/// The process's group in the hierarchy that is mounted with these options, or else empty.
path own_group(const path& root, bool version2, const std::string& mount_options) {
  std::ifstream lines(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:GROUP, and names no controllers under v2.
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    const bool mounted =
        ("," + mount_options + ",").find("," + controllers + ",") != std::string::npos;
    if (version2 ? controllers.empty() : mounted) return group;
  }
  return {};
}

}  // namespace

ContainerLimits read_container_limits(const path& root) {
  ContainerLimits limits;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // proc(5): ID PARENT DEVICE TOP MOUNT-POINT ... - TYPE SOURCE OPTIONS
    const size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string top;
    std::string mount_point;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> top >> mount_point;
    std::istringstream(line.substr(dash)) >> skipped >> type >> skipped >> options;

    // A container sees only the groups from `top` down.
    path group = root / path(mount_point).relative_path();
    tighten(limits, group);
    for (const path& step : own_group(root, type == "cgroup2", options).lexically_relative(top)) {
      if (step == "..") break;
      tighten(limits, group /= step);
    }
  }
  return limits;
}

const ContainerLimits& container_limits() {
  static const ContainerLimits limits = read_container_limits("/");
  return limits;
}

}  // namespace growmlp
