#include "trust/neighbours.hpp"

#include <algorithm>
#include <numeric>

#include "features/encoding.hpp"
#include "trust/signals.hpp"

namespace growmlp {
namespace {

/// Of each value with the next. Zero for a constant.
double serial_correlation(std::span<const double> values) {
  const double mean =
      std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  double products = 0;
  double squares = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    squares += (values[i] - mean) * (values[i] - mean);
    if (i > 0) products += (values[i] - mean) * (values[i - 1] - mean);
  }
  return squares > 0 ? products / squares : 0;
}

}  // namespace

bool neighbours_are_alike(const Model& model, const Table& table) {
  constexpr size_t kRows = 2000;
  constexpr double kAlikeInputs = 0.5;
  constexpr double kAlikeErrors = 0.15;
  constexpr double kStandardErrors = 4;
  // Data with no noise has smooth errors too, but its held-out error is not optimistic.
  constexpr double kLeastError = 1e-4;
  const size_t count = std::min(kRows, table.rows());
  const Table run = table.slice((table.rows() - count) / 2, count);
  const MemoryRows rows = encode(model.schema, run);
  const size_t first = model.network.shape.output().first_signal;
  const bool classes = model.schema.task == Task::classify;
  std::vector<double> errors;
  std::vector<double> targets;
  for_each_signals(model, run, [&](size_t row, std::span<const double> signals) {
    const auto truth = rows.targets_of(row);
    targets.push_back(classes ? static_cast<double>(class_of(truth)) : truth[0]);
    errors.push_back(classes ? (class_of(signals.subspan(first), 0) == class_of(truth) ? 0 : 1)
                             : truth[0] - signals[first]);
  });
  // A table sorted by its target also has alike errors in neighbours, without any leak.
  if (std::ranges::is_sorted(targets) || std::ranges::is_sorted(targets, std::greater{}))
    return false;
  double alike = 0;
  std::vector<double> values(count);
  for (size_t k = 0; k < rows.inputs(); ++k) {
    for (size_t row = 0; row < count; ++row) values[row] = rows.inputs_of(row)[k];
    alike = std::max(alike, serial_correlation(values));
  }
  const auto n = static_cast<double>(count);
  return alike > kAlikeInputs &&
         std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) > kLeastError * n &&
         serial_correlation(errors) > std::max(kAlikeErrors, kStandardErrors / std::sqrt(n));
}

}  // namespace growmlp
