#pragma once

#include <optional>

#include "growmlp/rows.hpp"

namespace growmlp::paper {

struct PeerRun {
  bool solved = false;
  size_t connections = 0;
  double seconds = 0;
};

/// FANN's cascade training on two classes, with its default candidates, up to the first network
/// that has all rows right. Empty if built without FANN.
std::optional<PeerRun> run_fann_cascade(const MemoryRows& rows, unsigned seed);

}  // namespace growmlp::paper
