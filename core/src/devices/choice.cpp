#include "devices/choice.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cstdlib>

#include "cpu_backend.hpp"
#include "growmlp/error.hpp"
#include "reference_backend.hpp"

namespace growmlp {
namespace {

/// Whether one step of a typical fit takes the CPU well over the GPU's cost of starting its
/// kernels. The figures are estimates: 20 multiply-adds a nanosecond on a core, and 0.2 ms a step.
bool gpu_would_gain(const RowSource& rows, size_t threads) {
  constexpr size_t kUnits = 32;
  constexpr size_t kMembers = 3;
  constexpr size_t kWorthwhileStep = 20'000'000;
  const size_t per_unit = 2 * rows.inputs() + 3 * rows.targets() + kUnits;
  return kMembers * rows.rows() * kUnits * per_unit / threads > kWorthwhileStep;
}

}  // namespace

size_t default_threads(const ContainerLimits& limits) {
  // OpenMP runs none of our threads. Its count is how OMP_NUM_THREADS, joblib and threadpoolctl
  // tell a library its share of the machine, and it follows the cores that the process may use.
  const size_t offered = omp_get_max_threads();
  return std::getenv("OMP_NUM_THREADS") != nullptr ? offered : std::min(offered, limits.cores);
}

size_t default_memory_budget(const ContainerLimits& limits) {
  constexpr size_t kUsual = 400'000'000;
  // The other half is for the program, the table's pages and whatever else the container runs.
  return std::min(kUsual, limits.memory / 2);
}

size_t Hardware::thread_count() const {
  constexpr size_t kMostThreads = 1024;
  if (threads && (*threads == 0 || *threads > kMostThreads)) {
    throw InputError(fmt::format("The number of threads must be from 1 to {}.", kMostThreads));
  }
  return threads ? *threads : default_threads(container_limits());
}

size_t Hardware::memory_budget() const {
  return memory.value_or(default_memory_budget(container_limits()));
}

std::string cpu_instruction_set() { return cpu_instruction_sets().back(); }

PluginResult load_cuda_plugin(const Hardware& hardware) {
  // Both stay loaded: the back end's code lives in them.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) return {nullptr, kNoDriver};
  void* plugin = dlopen("libgrowmlp_cuda.so", RTLD_NOW);
  void* entry = plugin == nullptr ? nullptr : dlsym(plugin, "growmlp_open_plugin");
  if (entry == nullptr) {
    return {nullptr, fmt::format("the CUDA plug-in did not load ({})", dlerror())};
  }
  PluginResult result;
  reinterpret_cast<decltype(&growmlp_open_plugin)>(entry)(hardware.thread_count(), hardware.gpu,
                                                          result);
  return result;
}

std::unique_ptr<Backend> open_backend(const Hardware& hardware) {
  if (hardware.device == Device::reference) return make_reference_backend();
  if (hardware.device != Device::cuda) {
    // The rest is for a sample of the rows, and for the searches.
    return make_cpu_backend(hardware.thread_count(), cpu_instruction_set(),
                            hardware.memory_budget() / 3 * 2);
  }
  auto [backend, reason] = load_cuda_plugin(hardware);
  if (!backend) throw InputError(fmt::format("No GPU can be used: {}.", reason));
  return std::move(backend);
}

std::unique_ptr<Backend> choose_backend(
    const Hardware& hardware, const RowSource& rows, const WarningHandler& warn,
    const std::function<PluginResult(const Hardware&)>& load_gpu) {
  if (hardware.device != Device::automatic || !gpu_would_gain(rows, hardware.thread_count())) {
    return open_backend(hardware);
  }
  auto [gpu, fault] = load_gpu(hardware);
  try {
    if (gpu) {
      const double difference = difference_from_reference(*gpu);
      if (difference <= kAgreement) return std::move(gpu);
      fault = fmt::format("it differs from the reference by {:.1e} on a small case", difference);
    }
  } catch (const std::exception& error) {
    fault = error.what();
  }
  if (warn && fault != kNoDriver) warn(fmt::format("Using the CPU and not the GPU: {}", fault));
  return open_backend(hardware);
}

}  // namespace growmlp
