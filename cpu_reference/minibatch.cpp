#include "minibatch.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "loss.hpp"
#include "soap.hpp"

namespace growmlp::reference {
namespace {

class MemberState final : public TrainingState {
 public:
  explicit MemberState(const Trainee& member)
      : own_(member.learned),
        fisher_(own_.network.weights.size()),
        scales_(1, own_.network.shape.layers()[0].width),
        scale_adam_(1, scales_.columns) {
    std::ranges::fill(scales_.values, 1);
    for (const PlacedLayer& layer : own_.network.shape.layers())
      layers_.emplace_back(layer.units, layer.width, member.schedule.preconditioned);
    for (const InputCurve& each : own_.curves) curves_.emplace_back(1, each.curve.knots.size() - 1);
  }

  BatchOrder order;

  void set_mask(const Architecture& shape) {
    own_.network.shape = shape;
    for (size_t i = 0; i < shape.weight_count(); ++i) {
      if (!shape.has_weight(i)) own_.network.weights[i] = 0;
    }
  }

  /// With the inputs' factors folded into the first layer.
  CurvedNetwork folded() const {
    CurvedNetwork result = own_;
    for (size_t i = 0; i < first_layer_size(); ++i) result.network.weights[i] *= scale_of(i);
    return result;
  }

  std::vector<double> saliency() const {
    std::vector<double> result = fisher_;
    for (size_t i = 0; i < result.size(); ++i) result[i] *= std::pow(own_.network.weights[i], 2);
    return result;
  }

  void step(BatchLoss gradient, const Schedule& schedule, const StepPlan& plan) {
    Matrix by_scale(1, scales_.columns);
    for (size_t i = 0; i < first_layer_size(); ++i) {
      const size_t k = i % scales_.columns;
      if (k > 0) by_scale(0, k) += gradient.by_weight[i] * own_.network.weights[i];
      gradient.by_weight[i] *= scale_of(i);
    }
    for (size_t l = 0; l < layers_.size(); ++l) step_layer(l, gradient.by_weight, schedule, plan);
    const Matrix direction = scale_adam_.direction(by_scale, schedule.damping, plan);
    for (size_t k = 1; k < scales_.columns; ++k)
      scales_(0, k) -= plan.rate * schedule.scale_rate * direction(0, k);
    for (size_t c = 0; c < curves_.size(); ++c)
      step_curve(c, gradient.by_height[c], schedule, plan);
  }

 private:
  size_t first_layer_size() const { return own_.network.shape.layers()[0].units * scales_.columns; }
  double scale_of(size_t weight) const { return scales_(0, weight % scales_.columns); }

  void step_layer(size_t index, std::span<const double> by_weight, const Schedule& schedule,
                  const StepPlan& plan) {
    const Architecture& shape = own_.network.shape;
    const PlacedLayer& layer = shape.layers()[index];
    Matrix gradient(layer.units, layer.width);
    for (size_t i = 0; i < gradient.values.size(); ++i) {
      const size_t place = layer.offset + i;
      const double g = gradient.values[i] = shape.has_weight(place) ? by_weight[place] : 0;
      if (plan.observes) fisher_[place] = kScatterMemory * fisher_[place] + g * g;
    }
    const Matrix direction = layers_[index].direction(gradient, schedule.damping, plan);
    for (size_t i = 0; i < gradient.values.size(); ++i) {
      if (!shape.has_weight(layer.offset + i)) continue;
      double& weight = own_.network.weights[layer.offset + i];
      const double decay = i % layer.width == 0 ? 0 : schedule.decay;
      weight -= plan.rate * (decay * weight + direction.values[i]);
    }
  }

  /// Trains the rises from knot to knot, and keeps the mean of the heights.
  void step_curve(size_t index, std::span<const double> by_height, const Schedule& schedule,
                  const StepPlan& plan) {
    std::vector<double>& heights = own_.curves[index].curve.heights;
    const size_t bins = heights.size() - 1;
    const auto knots = static_cast<double>(heights.size());
    Matrix by_rise(1, bins);
    for (size_t bin = 0; bin < bins; ++bin) {
      const double lift = static_cast<double>(bins - bin) / knots;
      for (size_t knot = 0; knot <= bins; ++knot)
        by_rise(0, bin) += by_height[knot] * ((knot > bin ? 1 : 0) - lift);
    }
    const Matrix direction = curves_[index].direction(by_rise, schedule.damping, plan);
    std::vector<double> moved(heights.size());
    for (size_t bin = 0; bin < bins; ++bin) {
      const double rise = heights[bin + 1] - heights[bin];
      const double push = schedule.curve_rate / std::sqrt(knots - 1) * direction(0, bin);
      moved[bin + 1] = moved[bin] + rise - plan.rate * (schedule.curve_decay * rise + push);
    }
    const double shift =
        (std::reduce(heights.begin(), heights.end()) - std::reduce(moved.begin(), moved.end())) /
        knots;
    for (size_t knot = 0; knot <= bins; ++knot) heights[knot] = moved[knot] + shift;
  }

  CurvedNetwork own_;
  std::vector<double> fisher_;
  Matrix scales_;
  Adam scale_adam_;
  std::vector<Soap> layers_;
  std::vector<Adam> curves_;
};

bool is_finite(const CurvedNetwork& network) {
  const auto finite = [](const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  };
  return finite(network.network.weights) &&
         std::ranges::all_of(network.curves,
                             [&](const InputCurve& each) { return finite(each.curve.heights); });
}

}  // namespace

std::vector<double> curved_signals(const CurvedNetwork& network, std::span<const double> inputs) {
  std::vector<double> signals(inputs.begin(), inputs.end());
  for (const auto& [input, curve] : network.curves) signals.push_back(curve(inputs[input]));
  signals.resize(network.network.shape.signal_count());
  propagate(network.network.shape, network.network.weights, signals);
  return signals;
}

BatchLoss batch_loss(const CurvedNetwork& network, Objective objective, const MemoryRows& batch) {
  BatchLoss sums{0, std::vector<double>(network.network.weights.size()), {}};
  for (const InputCurve& each : network.curves)
    sums.by_height.emplace_back(each.curve.knots.size());
  for (size_t row = 0; row < batch.rows(); ++row) {
    const std::vector<double> signals = curved_signals(network, batch.inputs_of(row));
    std::vector<double> pull(signals.size());
    const double weight = batch.weight_of(row);
    const size_t first = network.network.shape.output().first_signal;
    sums.loss += weight * loss_and_pull(objective, std::span(signals).subspan(first),
                                        batch.targets_of(row), &pull[first]);
    back_propagate(network.network.shape, network.network.weights, signals, pull, weight,
                   sums.by_weight);
    for (size_t c = 0; c < network.curves.size(); ++c) {
      const auto& [input, curve] = network.curves[c];
      // A curve is linear in its heights, so a curve with one height of 1 gives the derivative.
      Curve tent{curve.knots, std::vector<double>(curve.knots.size())};
      for (size_t knot = 0; knot < tent.knots.size(); ++knot) {
        tent.heights[knot] = 1;
        sums.by_height[c][knot] += weight * pull[batch.inputs() + c] * tent(signals[input]);
        tent.heights[knot] = 0;
      }
    }
  }
  return sums;
}

void advance_member(const MemoryRows& rows, Trainee& member, size_t steps) {
  if (!member.running() || steps == 0) return;
  if (!member.state) member.state = std::make_unique<MemberState>(member);
  auto* state = dynamic_cast<MemberState*>(member.state.get());
  if (state == nullptr) throw std::invalid_argument("a member must go on in one back end");
  state->set_mask(member.learned.network.shape);
  PartBits parts;
  for (size_t row = 0; row < rows.rows(); ++row) parts.add(rows.weight_of(row), rows.part_of(row));
  std::vector<std::uint32_t> chosen(member.schedule.batch_rows);
  steps = std::min(steps, member.schedule.steps - member.steps_taken);
  double loss = 0;
  size_t taken = 0;
  for (; taken < steps && std::isfinite(loss); ++taken) {
    state->order.next(member, parts, chosen);
    MemoryRows batch(rows.inputs(), rows.targets());
    for (const size_t row : chosen) {
      const auto targets =
          member.teacher_outputs.empty()
              ? rows.targets_of(row)
              : member.teacher_outputs.subspan(row * rows.targets(), rows.targets());
      batch.add(rows.inputs_of(row), targets, rows.weight_of(row));
    }
    const BatchLoss sums = batch_loss(state->folded(), member.objective, batch);
    loss += sums.loss / static_cast<double>(chosen.size());
    state->step(sums, member.schedule, plan_step(member.schedule, member.steps_taken + taken));
  }
  if (!is_finite(state->folded())) loss = NAN;
  if (std::isfinite(loss)) {
    member.learned = state->folded();
    member.saliency = state->saliency();
  }
  finish_call(member, taken, loss);
}

}  // namespace growmlp::reference
