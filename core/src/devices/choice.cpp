#include "devices/choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "cpu_backend.hpp"
#include "devices/failover.hpp"
#include "growmlp/error.hpp"
#include "reference_backend.hpp"
#include "support/system.hpp"
#include "support/thread_variable.hpp"

namespace growmlp {
namespace {

void warn_of_missing_gpu(const Hardware& hardware, const PluginResult& loaded,
                         const WarningHandler& warn) {
  if (!warn || hardware.gpu < loaded.gpus) return;
  warn(fmt::format("There is no GPU {}: this machine has {}, counted from 0. Using GPU {}.",
                   hardware.gpu, loaded.gpus, hardware.gpu % loaded.gpus));
}

PluginResult required_gpu(PluginResult loaded) {
  if (!loaded.backend) throw InputError(fmt::format("No GPU can be used: {}.", loaded.reason));
  return loaded;
}

}  // namespace

size_t default_threads(const ContainerLimits& limits) {
  const size_t offered = os::threads_offered();
  return threads_asked_for() ? offered : std::min(offered, limits.cores);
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

std::string cpu_instruction_set() {
  const std::vector<std::string> usable = cpu_instruction_sets();
  const char* wanted = std::getenv("GROWMLP_CPU_KERNELS");
  if (wanted == nullptr) return usable.back();
  if (std::ranges::count(usable, wanted) > 0) return wanted;
  throw InputError(fmt::format("GROWMLP_CPU_KERNELS is {:?}, and this processor has {}.",
                               std::string_view(wanted), fmt::join(usable, ", ")));
}

PluginResult load_cuda_plugin(const Hardware& hardware) {
  if (!os::has_nvidia_driver()) return {nullptr, kNoDriver};
  const os::PluginEntry entry = os::find_in_plugin("growmlp_cuda", "growmlp_open_plugin");
  if (entry.address == nullptr)
    return {nullptr, fmt::format("the CUDA plug-in did not load ({})", entry.fault)};
  PluginResult result;
  reinterpret_cast<decltype(&growmlp_open_plugin)>(entry.address)(hardware.thread_count(),
                                                                  hardware.gpu, result);
  return result;
}

std::unique_ptr<Backend> open_backend(const Hardware& hardware) {
  if (hardware.device == Device::reference) return make_reference_backend();
  if (hardware.device != Device::cuda) {
    // The rest is for a sample of the rows, and for the searches.
    return make_cpu_backend(hardware.thread_count(), cpu_instruction_set(),
                            hardware.memory_budget() / 3 * 2);
  }
  return required_gpu(load_cuda_plugin(hardware)).backend;
}

std::unique_ptr<Backend> choose_backend(const Hardware& hardware, const TypicalCall& call,
                                        const WarningHandler& warn, const Machine& machine) {
  if (hardware.device == Device::cuda) {
    PluginResult loaded = required_gpu(machine.load_gpu(hardware));
    warn_of_missing_gpu(hardware, loaded, warn);
    return std::move(loaded.backend);
  }
  auto cpu = open_backend(hardware);
  if (hardware.device != Device::automatic || !call.may_repay_a_gpu(hardware.thread_count()))
    return cpu;
  PluginResult loaded = machine.load_gpu(hardware);
  std::string fault = loaded.reason;
  try {
    if (loaded.backend) {
      // The timings are short, and the check below is still to be paid for.
      constexpr double kClearGain = 1.5;
      if (kClearGain * machine.seconds(call, *loaded.backend) >= machine.seconds(call, *cpu))
        return cpu;
      const double difference = difference_from_reference(*loaded.backend);
      if (difference <= kAgreement) {
        warn_of_missing_gpu(hardware, loaded, warn);
        return with_failover(std::move(loaded.backend), std::move(cpu), warn);
      }
      fault = fmt::format("it differs from the reference by {:.1e} on a small case", difference);
    }
  } catch (const DeviceFault& error) {
    fault = error.cause();
  } catch (const std::exception& error) {
    fault = error.what();
  }
  if (warn && fault != kNoDriver) warn(fmt::format("Using the CPU and not the GPU: {}", fault));
  return cpu;
}

}  // namespace growmlp
