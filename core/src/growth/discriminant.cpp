#include "growth/discriminant.hpp"

#include <algorithm>
#include <numeric>

#include "engine/minimum_norm.hpp"
#include "engine/network.hpp"
#include "engine/tile_reader.hpp"
#include "optim/learners.hpp"

namespace growmlp {
namespace {

/// An axis that separates less than this is rounding noise, or the ridge's doing.
constexpr double kLeastSeparation = 1e-8;

/// Orthonormal rows that span all the outputs that the read-out can give.
std::vector<double> output_basis(const Network& network) {
  const PlacedLayer& output = network.shape.output();
  const size_t m = output.units;
  std::vector<double> rows(output.reads() * m);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = network.weights[output.row(i % m) + 1 + i / m];
  const std::vector<double> squares = orthogonalise_rows(rows, m, m);
  std::vector<double> basis;
  for (size_t k = 0; k < squares.size(); ++k) {
    if (squares[k] <= std::pow(kNegligibleSingularValue, 2) * std::ranges::max(squares)) continue;
    for (size_t c = 0; c < m; ++c) basis.push_back(rows[k * m + c] / std::sqrt(squares[k]));
  }
  return basis;
}

/// The solved outputs are H A, so their moment with the coded targets is C'A. It is symmetric and
/// has no negative eigenvalue, so making its rows orthogonal leaves eigenvalue times eigenvector.
/// With very many classes it has a low rank, and its rows are first combined into as few as that.
std::vector<double> scaled_eigenvectors(const Workbench& bench, const Learner& solved) {
  constexpr size_t kManyClasses = 64;
  const Fold& fold = *solved.fold;
  const size_t m = bench.rows.targets();
  const bool reduces = m > kManyClasses && solved.network.shape.output().reads() < m;
  const std::vector<double> basis = reduces ? output_basis(solved.network) : std::vector<double>{};
  const size_t rank = reduces ? basis.size() / m : m;
  const std::vector<double> outputs =
      bench.engine.forward(solved.network, solved.network.shape.hidden().size());
  std::vector<double> moment(rank * m);
  std::vector<double> coded(m);
  const double* output = outputs.data();
  for_each_row(bench.rows, [&](auto, auto targets, double weight, size_t part) {
    for (size_t c = 0; c < m; ++c) coded[c] = (targets[c] - fold.offsets[c]) * fold.scales[c];
    for (size_t i = 0; i < rank && fold.trains_on(part); ++i) {
      const double along =
          reduces ? std::transform_reduce(coded.begin(), coded.end(), &basis[i * m], 0.0)
                  : coded[i];
      for (size_t j = 0; j < m; ++j)
        moment[i * m + j] += weight / fold.training_weight * along * output[j];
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
  for (size_t i = 0; i < vectors.size() / m; ++i) {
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

}  // namespace growmlp
