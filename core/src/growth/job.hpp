#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// What a method is given.
struct Job {
  const MemoryRows& rows;
  Task task;
  const Backend& backend;
  const FitOptions& options;

  void report(size_t units, double fraction) const {
    if (options.on_progress) options.on_progress({units, fraction});
  }
};

/// What a method returns. The network's outputs are the rows' targets, or logits for classes.
struct Outcome {
  Network network;
  StopReason stop_reason;
};

}  // namespace growmlp
