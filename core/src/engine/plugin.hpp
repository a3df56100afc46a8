#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

/// A back end, or why there is none.
struct PluginResult {
  std::unique_ptr<Backend> backend;
  std::string reason;
  /// How many the machine has.
  size_t gpus = 1;
};

}  // namespace growmlp

/// What the CUDA plug-in exports. It is only ever loaded by the library that it was built with.
extern "C" void growmlp_open_plugin(std::size_t threads, std::size_t gpu,
                                    growmlp::PluginResult& result);
