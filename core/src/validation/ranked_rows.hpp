// How well log-odds rank the rows of two classes, and where to cut them.
#pragma once

#include "growmlp/methods.hpp"

namespace growmlp {

struct RankedRow {
  double log_odds = 0;
  bool is_second = false;
  double weight = 1;
};

/// The chance that a row of the second class outranks one of the first. A tie counts half. Empty
/// unless both occur.
std::optional<double> area_under_roc(std::vector<RankedRow> rows);

/// The log-odds above which to predict the second class.
double best_cut(std::vector<RankedRow> rows, ThresholdRule rule);

}  // namespace growmlp
