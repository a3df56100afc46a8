#pragma once

#include "features/knots.hpp"
#include "growmlp/population.hpp"
#include "methods/auto/context.hpp"

namespace growmlp::automatic {

/// Makes the members of populations for one encoding of the table.
class TraineeMaker {
 public:
  /// The `straight` columns get no curves.
  TraineeMaker(const Context& context, const Schema& schema, const RowSource& rows,
               std::span<const std::string> straight = {});

  const InputDistributions& distributions() const { return distributions_; }

  /// The best network that reads nothing.
  CurvedNetwork constant() const;
  Schedule schedule_of(const Recipe& recipe, size_t rows) const;
  /// An untrained network of the recipe, to be trained on about this many rows.
  Trainee make(const Recipe& recipe, size_t rows, const Random& random) const;
  /// The same, going on from a network.
  Trainee make(const Recipe& recipe, size_t rows, const Random& random, CurvedNetwork start) const;

 private:
  std::vector<InputCurve> random_curves(const Recipe& recipe, Random random) const;

  const Context& context_;
  size_t inputs_;
  InputDistributions distributions_;
  /// The best constant outputs, from which a network starts.
  std::vector<double> output_biases_;
  Objective objective_;
};

}  // namespace growmlp::automatic
