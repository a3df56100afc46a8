#include "features/class_geometry.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "features/encoding.hpp"
#include "support/ranking.hpp"

namespace growmlp {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;

/// For each class that has a few rows, its inputs, with a column for each row. Of very many
/// classes, some from all through their order.
std::vector<ArrayXXd> sample_of(const Schema& schema, const Table& table,
                                std::span<const std::span<const size_t>> classes) {
  constexpr size_t kMostClassesSeen = 150;
  constexpr size_t kFewestOfAClass = 3;
  constexpr double kFarthest = 4;
  const size_t budget = std::clamp<size_t>(2'000'000 / schema.inputs.size(), 200, 2000);
  const size_t seen = std::min({classes.size(), kMostClassesSeen, budget / 4});
  std::vector<ArrayXXd> sample;
  for (size_t k = 0; k < seen; ++k) {
    const std::span<const size_t> all = classes[k * classes.size() / seen];
    if (all.size() < kFewestOfAClass) continue;
    std::vector<size_t> rows(std::min(all.size(), budget / seen));
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = all[i * all.size() / rows.size()];
    const MemoryRows encoded =
        in_memory(TableRows(schema, table.select(rows), TableRows::Targets::zero));
    ArrayXXd& own = sample.emplace_back(encoded.inputs(), rows.size());
    for (Index i = 0; i < own.cols(); ++i)
      std::ranges::copy(encoded.inputs_of(i), own.col(i).data());
    own = own.min(kFarthest).max(-kFarthest);
  }
  return sample;
}

struct Spreads {
  std::vector<ArrayXd> means;
  /// Each input's variance within a class, and what the classes add to that beyond chance.
  ArrayXd within;
  ArrayXd between;

  explicit Spreads(std::span<const ArrayXXd> sample)
      : within(ArrayXd::Zero(sample[0].rows())), between(within) {
    ArrayXd sum = within;
    double rows = 0;
    for (const ArrayXXd& own : sample) {
      const ArrayXd& mean = means.emplace_back(own.rowwise().mean());
      const auto count = static_cast<double>(own.cols());
      within += (own.colwise() - mean).square().rowwise().sum();
      between += count * mean.square();
      sum += count * mean;
      rows += count;
    }
    const auto freedom = static_cast<double>(sample.size() - 1);
    within /= rows - freedom - 1;
    between =
        (between - sum.square() / rows - (freedom + 2 * std::sqrt(2 * freedom)) * within).max(0.0) /
        rows;
  }
};

void add_alignment(std::span<const ArrayXXd> sample, const Spreads& spreads,
                   ClassGeometry& result) {
  for (size_t k = 1; k + 1 < sample.size(); ++k) {
    const auto noise = [&](size_t own) -> ArrayXd {
      return spreads.within / static_cast<double>(sample[own].cols());
    };
    const ArrayXd in = spreads.means[k] - spreads.means[k - 1];
    const ArrayXd out = spreads.means[k + 1] - spreads.means[k];
    // The middle mean's noise is in both steps, with opposite signs.
    const double variance =
        ((in - out).square() * noise(k) + in.square() * noise(k + 1) + out.square() * noise(k - 1))
            .sum();
    const double score = variance > 0 ? (in * out + noise(k)).sum() / std::sqrt(variance) : 0;
    result.alignment += score / std::sqrt(static_cast<double>(sample.size() - 2));
    result.least_alignment = std::min(result.least_alignment, score);
  }
}

/// The inputs that differ most between the classes, scaled by how much they do.
ArrayXXd telling_inputs(std::span<const ArrayXXd> sample, const Spreads& spreads) {
  constexpr size_t kMostInputs = 24;
  const ArrayXd total = spreads.within + spreads.between + 1e-12;
  const ArrayXd shares = spreads.between / total;
  std::vector<size_t> best = largest_first(std::vector(shares.begin(), shares.end()));
  best.resize(std::min(best.size(), kMostInputs));
  // Classes whose means agree can still lie apart.
  const ArrayXd scales = ((shares + 0.01) / total).sqrt()(best);
  Index rows = 0;
  for (const ArrayXXd& own : sample) rows += own.cols();
  ArrayXXd points(best.size(), rows);
  rows = 0;
  for (const ArrayXXd& own : sample) {
    points.middleCols(rows, own.cols()) = own(best, Eigen::all).colwise() * scales;
    rows += own.cols();
  }
  return points;
}

void add_neighbours(std::span<const ArrayXXd> sample, const ArrayXXd& points,
                    ClassGeometry& result) {
  const auto classes = static_cast<double>(sample.size());
  const auto all = static_cast<double>(points.cols());
  std::vector<double> ranks;
  for (size_t k = 0; k < sample.size(); ++k)
    ranks.resize(ranks.size() + sample[k].cols(), static_cast<double>(k));
  double steps = 0;
  double chance_steps = 0;
  for (Index row = 0; row < points.cols(); ++row) {
    const ArrayXd distances = (points.colwise() - points.col(row)).square().colwise().sum();
    const auto count = static_cast<double>(sample[static_cast<size_t>(ranks[row])].cols());
    double alike = INFINITY;
    double unlike = INFINITY;
    double step = 0;
    for (Index k = 1; k < points.cols(); ++k) {
      const Index other = (row + k) % points.cols();
      const double apart = std::abs(ranks[other] - ranks[row]);
      chance_steps += apart / (all - count) / count;
      // A copy of the row shows nothing about its class.
      if (apart == 0 && distances[other] > 0) alike = std::min(alike, distances[other]);
      if (apart > 0 && distances[other] < unlike)
        std::tie(unlike, step) = std::pair(distances[other], apart);
    }
    steps += step / count;
    result.separation += alike < unlike ? 1 / count : 0;
  }
  result.separation = (result.separation - 1) / (classes - 1);
  // The rows of a class have much the same neighbour, so each class counts once as evidence.
  result.is_ordered = steps < chance_steps * std::min(0.8, 1 - 1.8 / std::sqrt(classes));
}

}  // namespace

ClassGeometry measure_geometry(const Schema& schema, const Table& table,
                               std::span<const std::span<const size_t>> classes) {
  const std::vector<ArrayXXd> sample = sample_of(schema, table, classes);
  ClassGeometry result;
  if (sample.size() < 2) return result;
  const Spreads spreads(sample);
  add_alignment(sample, spreads, result);
  add_neighbours(sample, telling_inputs(sample, spreads), result);
  return result;
}

}  // namespace growmlp
