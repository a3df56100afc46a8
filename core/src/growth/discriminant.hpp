#pragma once

#include "growmlp/training.hpp"

namespace growmlp {

/// The eigenvectors of T^-1 B for the signals that a network's output layer reads.
struct Discriminant {
  /// Each a bias and weights that give a mean of 0 and a variance of 1, best separation first.
  std::vector<std::vector<double>> axes;
  /// For each axis, each class's mean on it.
  std::vector<std::vector<double>> class_means;
};

/// On the training rows of a centred fold of classes. Empty if the scatter cannot be factorised.
Discriminant find_discriminant(const Workbench& bench, const Network& network, const Fold& fold);

/// The network with outputs that are largest for the class whose mean on the axes is nearest.
Network with_nearest_mean_outputs(Network network, const Discriminant& discriminant);

}  // namespace growmlp
