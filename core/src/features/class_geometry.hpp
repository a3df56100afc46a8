// Where some classes, which have an order, lie among the inputs.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

struct ClassGeometry {
  /// How often a row's nearest neighbour is of its class: from 0, by chance, to 1, always.
  double separation = 0;
  /// Whether the nearest row of another class tends to be of one that is near in the order.
  bool is_ordered = false;
  /// In standard errors, how far the step from one class's mean to the next goes on the way of the
  /// step before: over all the classes, and at the sharpest turn.
  double alignment = 0;
  double least_alignment = 0;
};

/// From a sample of each class's rows, which are listed class by class in their order.
ClassGeometry measure_geometry(const Schema& schema, const Table& table,
                               std::span<const std::span<const size_t>> classes);

}  // namespace growmlp
