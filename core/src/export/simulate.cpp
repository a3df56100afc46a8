#include <algorithm>

#include "engine/activation.hpp"
#include "engine/losses.hpp"
#include "export/probes.hpp"
#include "export/writers.hpp"

namespace growmlp::exporting {
namespace {

template <class Real>
class Simulation {
 public:
  Simulation(const Program& program, std::span<const double> cells)
      : program_(program), cells_(cells), signals_(program.signals) {}

  std::vector<double> run() {
    for (const Step& step : program_.steps)
      std::visit([this](const auto& s) { this->take(s); }, step);
    return results_;
  }

 private:
  void take(const EncodeStep& column) {
    const auto cell = Real(cells_[column.position]);
    if (column.numbers > 0) {
      signals_[column.first] =
          std::isnan(cell) ? 0 : ScalingConstants(column.variables[0], program_.float32)(cell);
    }
    for (size_t k = 0; k < column.look_ups; ++k)
      signals_[column.first + k] = Real(looked_up_value(column, k, cell));
    for (size_t k = 0; k < column.on.size(); ++k)
      signals_[column.first + column.numbers + k] = Real(indicator_value(column, k, cell));
  }

  void take(const CurveStep& step) {
    const Real x = signals_[step.source];
    const auto after = std::upper_bound(step.knots.begin() + 1, step.knots.end() - 1, x,
                                        [](Real value, double knot) { return value < Real(knot); });
    const auto right = static_cast<size_t>(after - step.knots.begin());
    const auto low = Real(step.knots[right - 1]);
    const auto high = Real(step.knots[right]);
    const Real along = x >= high ? 1 : x <= low ? 0 : (x - low) / (high - low);
    for (size_t c = 0; c < step.heights.size(); ++c) {
      const auto start = Real(step.heights[c][right - 1]);
      signals_[step.first + c] = start + along * (Real(step.heights[c][right]) - start);
    }
  }

  void take(const LayerStep& layer) {
    const bool radial = layer.activation == Activation::radial;
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const std::span<const double> weights = layer.unit(unit);
      Real sum = radial ? 0 : Real(weights[0]);
      for (size_t k = 0; k < layer.fan_in(unit); ++k) {
        const Real signal = signals_[layer.first_read + k];
        const auto weight = Real(weights[1 + k]);
        sum += radial ? (signal - weight) * (signal - weight) : signal * weight;
      }
      signals_[layer.first_signal + unit] =
          activate(layer.activation, radial ? Real(-std::exp(weights[0])) * sum : sum);
    }
  }

  void take(const SoftmaxStep& step) {
    results_.resize(step.classes.size() - step.logits);
    for (size_t c = 0; c < step.logits; ++c)
      results_.push_back(signals_[step.first_signal + c] * Real(step.inverse_temperature));
    to_probabilities(results_);
    for (double& probability : results_) probability = Real(probability);
  }

  void take(const DecodeStep& step) {
    for (size_t c = 0; c < step.targets.size(); ++c) {
      results_.push_back(
          step(c, signals_[step.first_signal + c], step.exposure_in<Real>(signals_)));
    }
  }

  const Program& program_;
  std::span<const double> cells_;
  std::vector<Real> signals_;
  std::vector<double> results_;
};

}  // namespace

std::vector<double> simulate(const Program& program, const Row& cells) {
  return program.float32 ? Simulation<float>(program, cells).run()
                         : Simulation<double>(program, cells).run();
}

}  // namespace growmlp::exporting
