// How a table's rows depend on each other. docs/default-fit.md gives the rules.
#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

struct Dependence {
  Validation validation = Validation::random;
  /// The groups' identifier, or the numbers that give the order in time if the file does not.
  std::optional<std::string> column{};
  /// For the user: what follows "since".
  std::string reason = "no dependence between the rows was found";
};

/// `counters` are input columns that number the rows, and `sample` is `stretches_of` the table.
Dependence find_dependence(const Schema& schema, const Table& table, const Table& sample,
                           std::span<const std::string> counters);

}  // namespace growmlp
