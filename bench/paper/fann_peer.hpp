#pragma once

#include <optional>

#include "growmlp/rows.hpp"

namespace growmlp::paper {

struct PeerRun {
  bool solved = false;
  size_t connections = 0;
  double seconds = 0;
};

/// FANN's cascade training on two classes, until all rows are right. Empty if built without FANN.
/// `small_pool` takes 8 candidates of one activation, where the default takes 80 of ten.
std::optional<PeerRun> run_fann_cascade(const MemoryRows& rows, unsigned seed, bool small_pool);

}  // namespace growmlp::paper
