#include "optim/deep_gauss_newton.hpp"

#include <algorithm>

#include "engine/activation.hpp"
#include "engine/tile_reader.hpp"

namespace growmlp {
namespace {

/// Has a row for each output of each row. Its inputs are the derivatives by each weight.
class Jacobian final : public RowSource {
 public:
  Jacobian(size_t rows, size_t weights)
      : columns(rows * weights), aims(rows), row_weights(rows), weights_(weights) {}

  size_t rows() const override { return aims.size(); }
  size_t inputs() const override { return weights_; }
  size_t targets() const override { return 1; }
  void read(size_t first, size_t count, const RowTile& tile) const override {
    for (size_t i = 0; i < weights_; ++i)
      std::copy_n(&columns[i * rows() + first], count, tile.inputs + i * tile.stride);
    std::copy_n(&aims[first], count, tile.targets);
    std::copy_n(&row_weights[first], count, tile.weights);
    std::fill_n(tile.parts, count, 0);
  }

  std::vector<double> columns;
  std::vector<double> aims;
  std::vector<double> row_weights;

 private:
  size_t weights_;
};

/// Works in units in which one penalty serves all the weights.
class DeepMarquardt {
 public:
  DeepMarquardt(const Backend& backend, const RowSource& all, const Learner& learner,
                Precision precision)
      : backend_(backend),
        precision_(precision),
        rows_(training_rows(all, *learner.fold)),
        shape_(learner.network.shape),
        total_weight_(learner.fold->training_weight),
        penalty_(learner.penalties.decay),
        units_(shape_.weight_count(), 1),
        jacobian_(rows_.rows() * rows_.targets(), units_.size()),
        errors_(jacobian_.rows()) {
    // The solve adds a free intercept, which the outputs' biases must be able to take over.
    constexpr double kNearlyFree = 30;
    const PlacedLayer& output = shape_.output();
    for (size_t i = output.offset; i < units_.size(); ++i) {
      units_[i] = (i - output.offset) % output.width == 0
                      ? kNearlyFree
                      : std::sqrt(penalty_ / learner.penalties.ridge);
    }
  }

  double loss(std::span<const double> weights) const {
    std::vector<double> signals(shape_.signal_count());
    double sum = 0;
    for (size_t row = 0; row < rows_.rows(); ++row) {
      run_row(weights, row, signals);
      for (size_t c = 0; c < rows_.targets(); ++c)
        sum += rows_.weight_of(row) * std::pow(error_of(signals, row, c), 2) / total_weight_;
    }
    for (size_t i = 0; i < weights.size(); ++i)
      sum += penalty_ * std::pow(weights[i] / units_[i], 2);
    return sum;
  }

  /// Signal by signal, so that each column of the Jacobian is written in one run.
  void linearise(std::span<const double> weights) {
    const size_t lines = jacobian_.rows();
    std::vector<double> signals(shape_.signal_count());
    std::vector<double> states(signals.size() * lines);
    std::vector<double> pulls(states.size());
    for (size_t row = 0, line = 0; row < rows_.rows(); ++row) {
      run_row(weights, row, signals);
      for (size_t c = 0; c < rows_.targets(); ++c, ++line) {
        errors_[line] = error_of(signals, row, c);
        jacobian_.row_weights[line] = rows_.weight_of(row);
        for (size_t s = 0; s < signals.size(); ++s) states[s * lines + line] = signals[s];
        pulls[(shape_.output().first_signal + c) * lines + line] = 1;
      }
    }
    for (size_t index = shape_.layers().size(); index-- > 0;) {
      for (size_t unit = 0; unit < shape_.layers()[index].units; ++unit)
        differentiate(shape_.layers()[index], unit, weights, states, pulls);
    }
  }

  /// The weights after a damped step. They are not finite if the solve fails.
  std::vector<double> stepped(std::vector<double> weights, double damping) {
    // The penalty pulls towards zero and the damping towards the weights. Together they are one
    // ridge around a point between the two.
    const double shrink = penalty_ / (penalty_ + damping);
    const size_t lines = jacobian_.rows();
    for (size_t line = 0; line < lines; ++line) jacobian_.aims[line] = -errors_[line];
    for (size_t i = 0; i < weights.size(); ++i) {
      const double pulled = shrink * weights[i] / units_[i];
#pragma omp simd
      for (size_t line = 0; line < lines; ++line)
        jacobian_.aims[line] += jacobian_.columns[i * lines + line] * pulled;
    }
    const auto outputs = static_cast<double>(rows_.targets());
    Fold fold{kAllParts, total_weight_ * outputs, 0, {0}, {1}};
    for (size_t line = 0; line < lines; ++line)
      fold.offsets[0] += jacobian_.row_weights[line] * jacobian_.aims[line] / fold.training_weight;
    std::vector<double> solution(1 + weights.size());
    Member member{solution, &fold, {std::max((penalty_ + damping) / outputs, kLeastRidge), 0}};
    backend_.load(jacobian_, nullptr)
        ->evaluate({weights.size(), {{1, Activation::linear}}},
                   {.gradient = false, .precision = precision_}, {&member, 1});
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i] =
          member.losses.failed() ? NAN : (1 - shrink) * weights[i] + units_[i] * solution[1 + i];
    }
    for (size_t c = 0; c < rows_.targets(); ++c)
      weights[shape_.output().row(c)] += solution[0] + fold.offsets[0];
    return weights;
  }

 private:
  static MemoryRows training_rows(const RowSource& all, const Fold& fold) {
    MemoryRows rows(all.inputs(), all.targets());
    std::vector<double> coded(all.targets());
    for_each_row(all, [&](auto inputs, auto targets, double weight, size_t part) {
      for (size_t c = 0; c < coded.size(); ++c)
        coded[c] = (targets[c] - fold.offsets[c]) * fold.scales[c];
      if (fold.trains_on(part)) rows.add(inputs, coded, weight);
    });
    return rows;
  }

  void run_row(std::span<const double> weights, size_t row, std::span<double> signals) const {
    std::ranges::copy(rows_.inputs_of(row), signals.begin());
    propagate(shape_, weights, signals);
  }
  double error_of(std::span<const double> signals, size_t row, size_t output) const {
    return signals[shape_.output().first_signal + output] - rows_.targets_of(row)[output];
  }

  /// Writes a unit's columns of the Jacobian, and adds to the pulls on what it reads.
  void differentiate(const PlacedLayer& layer, size_t unit, std::span<const double> weights,
                     std::span<const double> states, std::span<double> pulls) {
    const size_t lines = jacobian_.rows();
    const size_t own = (layer.first_signal + unit) * lines;
    double* pull = &pulls[own];
    const size_t bias = layer.row(unit);
    for (size_t line = 0; line < lines; ++line) {
      pull[line] *= slope(layer.activation, states[own + line]);
      jacobian_.columns[bias * lines + line] = pull[line] * units_[bias];
    }
    for (size_t k = 1; k < layer.width; ++k) {
      const double* read = &states[(layer.first_read + k - 1) * lines];
      double* below = &pulls[(layer.first_read + k - 1) * lines];
      double* column = &jacobian_.columns[(bias + k) * lines];
      const double scale = units_[bias + k];
      const double weight = weights[bias + k];
#pragma omp simd
      for (size_t line = 0; line < lines; ++line) {
        column[line] = pull[line] * read[line] * scale;
        below[line] += pull[line] * weight;
      }
    }
  }

  const Backend& backend_;
  Precision precision_;
  MemoryRows rows_;
  Architecture shape_;
  double total_weight_;
  double penalty_;
  std::vector<double> units_;
  Jacobian jacobian_;
  std::vector<double> errors_;
};

}  // namespace

void follow_deep_gauss_newton(const Backend& backend, const RowSource& rows, Learner& learner,
                              size_t steps, Precision precision,
                              const std::function<bool()>& should_stop) {
  // It ends after two steps in a row that each gain less than this share.
  constexpr double kLeastGain = 0.005;
  size_t small_gains = 0;
  DeepMarquardt search(backend, rows, learner, precision);
  std::vector<double>& weights = learner.network.weights;
  double loss = search.loss(weights);
  double damping = 10 * learner.penalties.decay;
  bool moved = true;
  for (size_t step = 0; step < steps && !(should_stop && should_stop()); ++step) {
    if (moved) search.linearise(weights);
    std::vector<double> trial = search.stepped(weights, damping);
    const double trial_loss = search.loss(trial);
    moved = trial_loss < loss;
    damping *= moved ? 0.5 : 4;
    if (!moved) continue;
    weights = std::move(trial);
    small_gains = trial_loss > (1 - kLeastGain) * loss ? small_gains + 1 : 0;
    if (small_gains == 2) return;
    loss = trial_loss;
  }
}

}  // namespace growmlp
