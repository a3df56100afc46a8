#include "methods/auto/judging.hpp"

#include <algorithm>
#include <numeric>

#include "engine/row_loss.hpp"
#include "features/encoding.hpp"

namespace growmlp::automatic {
namespace {

/// Each held-out row, with the outputs of the network that has not seen it.
struct HeldOut {
  std::vector<size_t> rows;
  std::vector<double> outputs;
};

/// Times the rows' weights. None counts for more than `most`.
std::vector<double> row_losses(const MemoryRows& rows, Task task, HeldOut held, double sharpness,
                               double most) {
  for (double& output : held.outputs) output *= sharpness;
  std::vector<double> losses;
  for (const size_t row : held.rows) {
    const auto outputs =
        std::span(held.outputs).subspan(losses.size() * rows.targets(), rows.targets());
    losses.push_back(rows.weight_of(row) *
                     std::min(row_loss(task, outputs, rows.targets_of(row)), most));
  }
  return losses;
}

/// Any one label may be mistyped. Without this cap, a unit that only makes a network less sure of
/// that row would earn its place.
double surprise_at_a_typo(const MemoryRows& rows) {
  return std::log(static_cast<double>((rows.rows() + 1) * (rows.targets() + 1)));
}

double total(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// A network that ranks the classes well but is too sure would otherwise lose to a worse one. The
/// sharpness is bounded because held-out rows may all be right.
double best_sharpness(const MemoryRows& rows, const HeldOut& held, double most) {
  constexpr int kMostSteps = 6;
  double best = 1;
  double least = total(row_losses(rows, Task::classify, held, best, most));
  for (const double factor : {0.87, 1.12}) {
    for (int step = 0; step < kMostSteps; ++step) {
      const double loss = total(row_losses(rows, Task::classify, held, best * factor, most));
      if (!(loss < least)) break;
      least = loss;
      best *= factor;
    }
    if (best != 1) break;
  }
  return best;
}

/// As users measure it.
double error_of(const MemoryRows& rows, const Schema& schema, const HeldOut& held, double weight) {
  const size_t width = rows.targets();
  // Errors are summed in units of the widest target, whose square may overflow.
  const double unit = std::ranges::max(schema.targets, {}, &Variable::spread).spread;
  double sum = 0;
  for (size_t k = 0; k < held.rows.size(); ++k) {
    const auto outputs = std::span(held.outputs).subspan(k * width, width);
    const auto targets = rows.targets_of(held.rows[k]);
    const double share = rows.weight_of(held.rows[k]) / weight;
    if (schema.task == Task::classify) {
      sum += class_of(outputs, 0) == class_of(targets) ? 0 : share;
      continue;
    }
    for (size_t c = 0; c < width && unit > 0; ++c)
      sum += share * std::pow((outputs[c] - targets[c]) * schema.targets[c].spread / unit, 2);
  }
  return schema.task == Task::classify ? sum : unit * std::sqrt(sum / static_cast<double>(width));
}

}  // namespace

void judge(Engine& engine, const MemoryRows& rows, const Schema& schema, Trial& trial,
           std::span<const Learner> learners) {
  const size_t width = rows.targets();
  HeldOut held;
  double weight = 0;
  trial.networks.clear();
  for (const Learner& learner : learners) {
    const size_t part = trial.networks.size();
    const Network& network = trial.networks.emplace_back(decoded(learner));
    const std::vector<double> all = engine.forward(network, network.shape.hidden().size());
    for (size_t row = 0; row < rows.rows(); ++row) {
      if (rows.part_of(row) != part || rows.weight_of(row) == 0) continue;
      held.rows.push_back(row);
      held.outputs.insert(held.outputs.end(), &all[row * width], &all[row * width] + width);
      weight += rows.weight_of(row);
    }
  }
  const auto best = std::ranges::min_element(learners, {}, [](const Learner& learner) {
    const Fold& fold = *learner.fold;
    return learner.losses.failed() ? INFINITY
                                   : learner.losses.training * fold.training_weight +
                                         learner.losses.held_out * fold.held_out_weight;
  });
  std::swap(trial.networks[0], trial.networks[best - learners.begin()]);
  const double most = schema.task == Task::classify ? surprise_at_a_typo(rows) : INFINITY;
  if (schema.task == Task::classify) {
    trial.sharpness = best_sharpness(rows, held, most);
    trial.log_loss = total(row_losses(rows, schema.task, held, trial.sharpness, INFINITY)) / weight;
  }
  trial.row_losses = row_losses(rows, schema.task, held, trial.sharpness, most);
  const double loss = held.rows.empty() ? 0 : total(trial.row_losses) / weight;
  trial.loss = std::isfinite(loss) ? loss : INFINITY;
  if (schema.task == Task::regress)
    trial.noise = std::min(trial.loss / static_cast<double>(width), 1.0);
  // One unit of log-likelihood. A unit makes any classifier surer, so it must be worth a typo.
  trial.slack = schema.task == Task::regress     ? 2 * trial.loss / static_cast<double>(width)
                : trial.shape().hidden().empty() ? most
                                                 : 1;
  trial.error = error_of(rows, schema, held, weight);
}

}  // namespace growmlp::automatic
