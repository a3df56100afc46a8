#include "scatter.hpp"

#include "engine/contract.hpp"

namespace growmlp::cpu {

void ScatterSolver::prepare(const ScatterLayout& layout, size_t probes) {
  constexpr size_t kLine = kAlignment / sizeof(double);
  layout_ = layout;
  const size_t first_side = round_up(layout.features, kLine);
  const size_t stride = first_side + round_up(layout.targets + probes, kLine);
  values_.reserve(layout.features * stride);
  inverse_pivots_.reserve(layout.features);
  means_.reserve(layout.stride());
  system_ = {values_.data(), layout.features, first_side, stride, inverse_pivots_.data()};
}

double ScatterSolver::covariance(const double* sums, const Fold& fold, size_t column,
                                 size_t target) const {
  const double product = sums[layout_.target_row(target) + column] / fold.training_weight;
  return (product - means_.data()[column] * fold.offsets[target]) * fold.scales[target];
}

void ScatterSolver::build(const double* sums, const Member& member) {
  const size_t features = layout_.features;
  const size_t targets = layout_.targets;
  const double to_mean = 1 / member.fold->training_weight;
  double* means = means_.data();
  for (size_t j = 0; j < layout_.stride(); ++j) means[j] = sums[layout_.ones_row() + j] * to_mean;
  std::fill_n(system_.values, features * system_.stride, 0.0);
  for (size_t i = 0; i < features; ++i) {
    const double* products = sums + i * layout_.stride();
    const double mean = means[i];
    double* T = row(i);
#pragma omp simd
    for (size_t j = i; j < features; ++j) T[j] = products[j] * to_mean - mean * means[j];
    T[i] += member.penalties.ridge;
    double* C = T + system_.first_side;
    for (size_t c = 0; c < targets; ++c) C[c] = covariance(sums, *member.fold, i, c);
    for (size_t j = 0; j < layout_.candidates; ++j) {
      C[targets + j] = products[features + j] * to_mean - mean * means[features + j];
    }
  }
}

double ScatterSolver::inner(size_t a, size_t b) const {
  double sum = 0;
  for (size_t i = 0; i < system_.order; ++i) {
    const double* sides = row(i) + system_.first_side;
    sum += sides[a] * sides[b] * system_.inverse_pivots[i];
  }
  return sum;
}

void ScatterSolver::solve_readout(const double* sums, const PlacedLayer& output, Member& member) {
  build(sums, member);
  kernels_->eliminate(system_);
  for (size_t c = 0; c < output.units; ++c) member.losses.criterion += inner(c, c);
  kernels_->substitute(system_);
  for (size_t c = 0; c < output.units; ++c) {
    double* unit = &member.weights[output.row(c)];
    double bias = 0;
    for (size_t i = 0; i < layout_.features; ++i) {
      unit[1 + i] = row(i)[system_.first_side + c];
      bias -= unit[1 + i] * means_.data()[i];
    }
    unit[0] = bias;
  }
}

MemberScatter ScatterSolver::scatter(const double* sums, const Member& member) {
  build(sums, member);
  const size_t order = layout_.features;
  MemberScatter result{
      {means_.data(), means_.data() + order}, std::vector<double>(order * order), {}};
  for (size_t i = 0; i < order; ++i) {
    for (size_t j = i; j < order; ++j)
      result.total[i * order + j] = result.total[j * order + i] = row(i)[j];
    std::copy_n(row(i) + system_.first_side, layout_.targets, std::back_inserter(result.cross));
  }
  return result;
}

void ScatterSolver::gains(const double* sums, const Member& member, std::span<double> gains) {
  build(sums, member);
  kernels_->eliminate(system_);
  for (size_t j = 0; j < gains.size(); ++j) {
    const size_t column = layout_.features + j;
    const size_t side = layout_.targets + j;
    const double mean = means_.data()[column];
    const double square = sums[layout_.squares_row() + column] / member.fold->training_weight;
    const double novelty = square - mean * mean + member.penalties.ridge - inner(side, side);
    double explained = 0;
    for (size_t c = 0; c < layout_.targets; ++c) {
      const double fit = covariance(sums, *member.fold, column, c) - inner(c, side);
      explained += fit * fit;
    }
    gains[j] = novelty <= kRepeatedUnit * square ? 0 : explained / novelty;
  }
}

void ScatterSolver::drop_costs(const double* sums, const Member& member, std::span<double> costs) {
  build(sums, member);
  const size_t first_unit = layout_.features - costs.size();
  for (size_t j = 0; j < costs.size(); ++j) {
    row(first_unit + j)[system_.first_side + layout_.targets + j] = 1;
  }
  kernels_->eliminate(system_);
  for (size_t j = 0; j < costs.size(); ++j) {
    const size_t side = layout_.targets + j;
    double outgoing = 0;
    for (size_t c = 0; c < layout_.targets; ++c) outgoing += std::pow(inner(c, side), 2);
    costs[j] = outgoing / inner(side, side);
  }
}

}  // namespace growmlp::cpu
