#pragma once

#include "devices/typical_call.hpp"
#include "engine/plugin.hpp"
#include "growmlp/model.hpp"
#include "support/container.hpp"

namespace growmlp {

/// The one reason for having no GPU that needs no warning.
inline constexpr const char* kNoDriver = "there is no NVIDIA driver for Linux";

/// What an unset Hardware::threads and Hardware::memory stand for.
size_t default_threads(const ContainerLimits& limits);
size_t default_memory_budget(const ContainerLimits& limits);

/// The instruction set that `cpu` computes with on this processor.
std::string cpu_instruction_set();

/// Loads the CUDA plug-in, if there is a driver for it to use.
PluginResult load_cuda_plugin(const Hardware& hardware);

/// What the choice asks of the machine.
struct Machine {
  std::function<PluginResult(const Hardware&)> load_gpu = load_cuda_plugin;
  std::function<double(const TypicalCall&, const Backend&)> seconds = &TypicalCall::seconds_on;
};

/// The back end for a fit. The GPU is loaded only if it is asked for, or the work may repay it.
std::unique_ptr<Backend> choose_backend(const Hardware& hardware, const TypicalCall& call,
                                        const WarningHandler& warn, const Machine& machine = {});

}  // namespace growmlp
