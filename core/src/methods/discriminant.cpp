#include "methods/discriminant.hpp"

#include <algorithm>
#include <numeric>

#include "base/minimum_norm.hpp"
#include "base/tile_reader.hpp"
#include "model/row_loss.hpp"
#include "search/population.hpp"

namespace growmlp {
namespace {

/// An axis that separates less than this is rounding noise, or the ridge's doing.
constexpr double kLeastSeparation = 1e-8;

/// The solved outputs are H A, so their moment with the coded targets is C'A. It is symmetric and
/// has no negative eigenvalue, so making its rows orthogonal leaves eigenvalue times eigenvector.
std::vector<double> scaled_eigenvectors(const Workbench& bench, const Learner& solved) {
  const Fold& fold = *solved.fold;
  const size_t m = bench.rows.targets();
  const std::vector<double> outputs =
      bench.engine.forward(solved.network, solved.network.shape.hidden().size());
  std::vector<double> moment(m * m);
  const double* output = outputs.data();
  for_each_row(bench.rows, [&](auto, auto targets, double weight, size_t part) {
    for (size_t i = 0; i < m && fold.trains_on(part); ++i) {
      const double coded = (targets[i] - fold.offsets[i]) * fold.scales[i];
      for (size_t j = 0; j < m; ++j)
        moment[i * m + j] += weight / fold.training_weight * coded * output[j];
    }
    output += m;
  });
  orthogonalise_rows(moment, m, m);
  return moment;
}

}  // namespace

Discriminant find_discriminant(const Workbench& bench, const Network& network, const Fold& fold) {
  const size_t last = network.shape.hidden().size();
  Learner solved{with_output_activation(network, Activation::linear), &fold};
  measure(bench, {&solved, 1});
  if (solved.losses.failed()) return {};
  const size_t m = bench.rows.targets();
  const std::vector<double> vectors = scaled_eigenvectors(bench, solved);
  std::vector<std::pair<double, std::span<const double>>> pairs;
  for (size_t i = 0; i < m; ++i) {
    const auto v = std::span(vectors).subspan(i * m, m);
    const double eigenvalue = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
    if (eigenvalue > kLeastSeparation) pairs.emplace_back(eigenvalue, v);
  }
  std::ranges::stable_sort(pairs, [](const auto& a, const auto& b) { return a.first > b.first; });

  Discriminant result;
  for (const auto& [eigenvalue, v] : pairs) {
    // The axis is A v / sqrt(e), for the unit eigenvector whose largest entry is positive.
    const double largest = std::ranges::max(v, {}, [](double x) { return std::abs(x); });
    const double to_unit = std::copysign(1 / eigenvalue, largest);
    std::vector<double>& axis = result.axes.emplace_back(network.shape.output().width);
    std::vector<double>& means = result.class_means.emplace_back();
    for (size_t c = 0; c < m; ++c) {
      const double share = v[c] * to_unit / std::sqrt(eigenvalue);
      for (size_t k = 0; k < axis.size(); ++k) axis[k] += share * solved.network.unit(last, c)[k];
      // The axis's moment with coded class c is sqrt(e) v_c, which fixes the class's mean on it.
      const double moment = eigenvalue * share / fold.scales[c];
      if (m == 1) means.push_back(-moment / (1 - fold.offsets[c]));
      means.push_back(fold.offsets[c] > 0 ? moment / fold.offsets[c] : 0);
    }
  }
  return result;
}

Network with_nearest_mean_outputs(Network network, const Discriminant& discriminant) {
  const size_t outputs = network.shape.output().units;
  const auto add_closeness = [&](size_t label, double sign, std::span<double> unit) {
    // Minus half the squared distance, without the part that all classes share.
    for (size_t i = 0; i < discriminant.axes.size(); ++i) {
      const double mean = discriminant.class_means[i][label];
      for (size_t k = 0; k < unit.size(); ++k) unit[k] += sign * mean * discriminant.axes[i][k];
      unit[0] -= sign * mean * mean / 2;
    }
  };
  for (size_t c = 0; c < outputs; ++c) {
    const std::span<double> unit = network.unit(network.shape.hidden().size(), c);
    std::ranges::fill(unit, 0.0);
    add_closeness(outputs == 1 ? 1 : c, 1, unit);
    if (outputs == 1) add_closeness(0, -1, unit);
  }
  return network;
}

double fit_sharpness(const Job& job, const Network& network) {
  constexpr size_t kEnoughRows = 50'000;
  const Sample sample = job.sample(kEnoughRows);
  const MemoryRows rows = in_memory(TableRows(job.schema, sample.table, TableRows::Targets::read,
                                              {.class_factors = sample.class_factors}));
  const size_t m = rows.targets();
  const std::vector<double> outputs =
      job.backend.load(rows, nullptr)->forward(network, network.shape.hidden().size());
  // One row's worth of doubt, spread over the classes, keeps a perfect fit's sharpness finite.
  const double doubt = 1 / static_cast<double>(rows.rows() + 1);
  const double floor = doubt / static_cast<double>(std::max<size_t>(m, 2));
  std::vector<double> logits(m);
  std::vector<double> softened(m);
  const auto loss = [&](double log_sharpness) {
    const double sharpness = std::exp(log_sharpness);
    const double* output = outputs.data();
    double sum = 0;
    for_each_row(rows, [&](auto, auto targets, double weight, size_t) {
      for (size_t c = 0; c < m; ++c) {
        logits[c] = sharpness * *output++;
        softened[c] = (1 - doubt) * targets[c] + floor;
      }
      sum += weight * row_loss(Task::classify, logits, softened);
    });
    return sum;
  };
  // The loss is convex in the sharpness, so bisection on its slope finds the least.
  double low = -6;
  double high = 10;
  while (high - low > 0.01) {
    const double middle = (low + high) / 2;
    (loss(middle + 0.002) < loss(middle - 0.002) ? low : high) = middle;
  }
  return std::exp(low);
}

}  // namespace growmlp
