#include "loss.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/losses.hpp"
#include "engine/network.hpp"

namespace growmlp::reference {
namespace {

// Both return one row's loss, and write its derivative by each output to `pull`.

template <class Formula>
double compare_by(Formula formula, std::span<const double> outputs, std::span<const double> y,
                  double* pull) {
  double loss = 0;
  for (size_t c = 0; c < y.size(); ++c) {
    loss += formula.template value<ScalarMath>(outputs[c], y[c]);
    pull[c] = formula.template slope<ScalarMath>(outputs[c], y[c]);
  }
  return loss;
}

double compare_by(CrossEntropy /*formula*/, std::span<const double> logits,
                  std::span<const double> y, double* pull) {
  // A single logit competes with an implied one of zero.
  const bool binary = logits.size() == 1;
  const double top = binary ? std::max(logits[0], 0.0) : std::ranges::max(logits);
  double total = binary ? std::exp(-top) : 0;
  for (const double logit : logits) total += std::exp(logit - top);
  double loss = top + std::log(total);
  for (size_t c = 0; c < y.size(); ++c) {
    loss -= y[c] * logits[c];
    pull[c] = std::exp(logits[c] - top) / total - y[c];
  }
  return loss;
}

}  // namespace

double loss_and_pull(Objective objective, std::span<const double> outputs,
                     std::span<const double> targets, double* pull) {
  return with_formula(objective,
                      [&](auto formula) { return compare_by(formula, outputs, targets, pull); });
}

void back_propagate(const Architecture& shape, std::span<const double> weights,
                    std::span<const double> signals, std::span<double> pull, double row_weight,
                    std::span<double> by_weight) {
  for (size_t index = shape.layers().size(); index-- > 0;) {
    const PlacedLayer& layer = shape.layers()[index];
    for (size_t unit = layer.units; unit-- > 0;) {
      const double* w = &weights[layer.row(unit)];
      double* gradient = &by_weight[layer.row(unit)];
      const size_t self = layer.first_signal + unit;
      const double delta =
          pull[self] * unit_slope(layer.activation, {w, 1 + layer.fan_in(unit)},
                                  signals.data() + layer.first_read, signals[self]);
      if (layer.activation != Activation::radial) gradient[0] += row_weight * delta;
      for (size_t k = 1; k <= layer.fan_in(unit); ++k) {
        const size_t read = layer.first_read + k - 1;
        if (layer.activation == Activation::radial) {
          const double gap = signals[read] - w[k];
          const double force = delta * std::exp(w[0]) * gap;
          gradient[0] -= row_weight * force * gap;
          gradient[k] += row_weight * 2 * force;
          pull[read] -= 2 * force;
        } else {
          gradient[k] += row_weight * delta * signals[read];
          pull[read] += delta * w[k];
        }
      }
    }
  }
}

void sum_loss(const Sample& sample, const Architecture& shape, const Request& request,
              Member& member) {
  const size_t first_output = shape.output().first_signal;
  if (request.gradient) std::ranges::fill(member.gradient, 0.0);
  std::vector<double> pull(shape.signal_count());
  std::array<double, 2> sums{};
  for (size_t n = 0; n < sample.signals.rows; ++n) {
    const auto signals = sample.signals.row(n);
    std::ranges::fill(pull, 0.0);
    const double loss = loss_and_pull(request.objective, signals.subspan(first_output),
                                      sample.Y.row(n), &pull[first_output]);
    sums[0] += sample.training[n] * loss;
    sums[1] += sample.held_out[n] * loss;
    if (request.gradient)
      back_propagate(shape, member.weights, signals, pull, sample.training[n], member.gradient);
  }
  sample.reduce(sums);
  if (request.gradient) sample.reduce(member.gradient);
  member.losses.training = sums[0];
  member.losses.held_out = sums[1];
}

void sum_criterion_gradient(const Sample& sample, const Matrix& centred, const Architecture& shape,
                            const CriterionValue& given, Member& member) {
  std::ranges::fill(member.gradient, 0.0);
  const size_t signals = centred.columns;
  const size_t targets = sample.Y.columns;
  for (size_t n = 0; n < centred.rows; ++n) {
    std::vector<double> pull(shape.signal_count());
    for (size_t i = 0; i < signals; ++i) {
      double& own = pull[shape.output().first_read + i];
      for (size_t j = 0; j < signals; ++j)
        own -= 2 * given.by_total[i * signals + j] * centred(n, j);
      for (size_t c = 0; c < targets; ++c) own -= given.by_cross[i * targets + c] * sample.Y(n, c);
    }
    back_propagate(shape, member.weights, sample.signals.row(n), pull, sample.training[n],
                   member.gradient);
  }
  sample.reduce(member.gradient);
}

}  // namespace growmlp::reference
