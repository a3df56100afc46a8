#pragma once

#include "engine/plugin.hpp"
#include "growmlp/model.hpp"
#include "support/container.hpp"

namespace growmlp {

/// The one reason for having no GPU that needs no warning.
inline constexpr const char* kNoDriver = "there is no NVIDIA driver";

/// What an unset Hardware::threads and Hardware::memory stand for.
size_t default_threads(const ContainerLimits& limits);
size_t default_memory_budget(const ContainerLimits& limits);

/// The instruction set that `cpu` computes with on this processor.
std::string cpu_instruction_set();

/// Loads the CUDA plug-in, if there is a driver for it to use.
PluginResult load_cuda_plugin(const Hardware& hardware);

/// The back end for a fit on these rows. `load_gpu` is called only if a GPU would be used.
std::unique_ptr<Backend> choose_backend(
    const Hardware& hardware, const RowSource& rows, const WarningHandler& warn,
    const std::function<PluginResult(const Hardware&)>& load_gpu = load_cuda_plugin);

}  // namespace growmlp
