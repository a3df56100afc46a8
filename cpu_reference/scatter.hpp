#pragma once

#include "growmlp/backend.hpp"
#include "matrix.hpp"

namespace growmlp::reference {

/// The rows as one member sees them.
struct Sample {
  /// Rows x signals.
  Matrix signals;
  /// Rows x targets, coded by the member's fold.
  Matrix Y;
  /// Each row's weight is in one of these, and zero is in the other.
  std::vector<double> training;
  std::vector<double> held_out;
  double training_weight;
  Reduction* reduction;

  Sample(const MemoryRows& rows, const Architecture& shape, const Member& member,
         Reduction* row_reduction);

  void reduce(std::span<double> sums) const;
  /// Subtracts each column's weighted mean over the training rows, and returns the means.
  std::vector<double> centre(Matrix& columns) const;
  /// The weighted mean of a'b over the training rows.
  Matrix moment(const Matrix& a, const Matrix& b) const;
};

/// The ridge regression of the targets on the signals that the output layer reads.
struct Readout {
  /// The signals less their means.
  Matrix H;
  std::vector<double> means;
  /// The total scatter, with the ridge on its diagonal.
  Matrix T;
  Matrix C;
  Matrix A;

  Readout(const Sample& sample, const PlacedLayer& output, double ridge);
};

}  // namespace growmlp::reference
