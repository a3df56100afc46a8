#include <exception>

#include "cuda_backend.hpp"
#include "engine/plugin.hpp"

extern "C" __attribute__((visibility("default"))) void growmlp_open_plugin(
    std::size_t threads, std::size_t gpu, growmlp::PluginResult& result) {
  try {
    result.backend = growmlp::make_cuda_backend(threads, true, gpu);
    result.gpus = growmlp::gpu_count();
  } catch (const std::exception& error) {
    result.reason = error.what();
  }
}
