#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __linux__
#include <omp.h>
#include <sched.h>
#endif

#include <algorithm>

#include "support/system.hpp"
#include "support/thread_variable.hpp"

namespace growmlp::os {
namespace {

size_t cores_of([[maybe_unused]] pid_t process) {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(process, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return sysconf(_SC_NPROCESSORS_ONLN);
}

}  // namespace

size_t threads_offered() {
#ifdef __linux__
  // OpenMP runs none of our threads. Its count is the one that threadpoolctl changes.
  return omp_get_max_threads();
#else
  return threads_asked_for().value_or(cores_allowed());
#endif
}

size_t cores_allowed() { return cores_of(getpid()); }
size_t cores_allowed_to_parent() { return cores_of(getppid()); }

double usable_memory() {
  const double installed =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0) return installed;
  return std::min(installed, static_cast<double>(limit.rlim_cur));
}

PluginEntry find_in_plugin(const std::string& name, const char* symbol) {
  void* plugin = dlopen(("lib" + name + ".so").c_str(), RTLD_NOW);
  void* address = plugin == nullptr ? nullptr : dlsym(plugin, symbol);
  return {address, address == nullptr ? dlerror() : ""};
}

bool has_nvidia_driver() { return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr; }

}  // namespace growmlp::os
