#include "engine/minibatch.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <stdexcept>

#include "growmlp/random.hpp"

namespace growmlp {

bool Engine::advance(std::span<Trainee> /*members*/, size_t /*steps*/, Precision /*precision*/) {
  return false;
}

std::optional<std::vector<double>> Engine::outputs(const CurvedNetwork& /*network*/,
                                                   Precision /*precision*/) {
  return std::nullopt;
}

void check_curved(const RowSource& rows, const CurvedNetwork& network) {
  const Architecture& shape = network.network.shape;
  if (shape.inputs() != rows.inputs() + network.curves.size() ||
      shape.output().units != rows.targets() ||
      network.network.weights.size() != shape.weight_count()) {
    throw std::invalid_argument("the network does not match the rows and its curves");
  }
  const auto plain = [](const Layer& layer) {
    return !layer.cascade && !layer.shortcuts && layer.activation != Activation::radial;
  };
  if (!std::ranges::all_of(shape.layers(), plain) ||
      shape.output().activation != Activation::linear) {
    throw std::invalid_argument("minibatch training needs a plain stack with linear outputs");
  }
  for (const auto& [input, curve] : network.curves) {
    if (input >= rows.inputs() || curve.knots.size() < 2 ||
        curve.heights.size() != curve.knots.size() ||
        std::ranges::adjacent_find(curve.knots, std::greater_equal{}) != curve.knots.end()) {
      throw std::invalid_argument("a curve needs an input, and a height for each rising knot");
    }
  }
}

void check_trainees(const RowSource& rows, std::span<const Trainee> members) {
  if (rows.rows() > INT32_MAX) throw std::invalid_argument("give the rows a window at a time");
  for (const Trainee& member : members) {
    check_curved(rows, member.learned);
    if (member.objective == Objective::criterion || member.schedule.batch_rows == 0)
      throw std::invalid_argument("a member needs batches, and a loss that is a sum over rows");
    if (!member.teacher_outputs.empty() &&
        member.teacher_outputs.size() != rows.rows() * rows.targets())
      throw std::invalid_argument("a teacher must give every output of every row");
  }
}

StepPlan plan_step(const Schedule& schedule, size_t step) {
  constexpr double kWarmUp = 20;
  constexpr size_t kStepsPerObservation = 4;
  // The eigenvectors move fast at first.
  constexpr size_t kEarlySteps = 32;
  const auto count = static_cast<double>(step + 1);
  const bool early = step < kEarlySteps;
  const bool turns = early ? std::has_single_bit(step + 1) : (step + 1) % kEarlySteps == 0;
  return {.rate = schedule.rate * std::min(count / kWarmUp, 1.0) *
                  (1 - (count - 1) / static_cast<double>(schedule.steps)),
          .mean_gain = 1 / (1 - std::pow(kMeanMemory, count)),
          .square_gain = 1 / (1 - std::pow(kSquareMemory, count)),
          .observes = step < 2 * kStepsPerObservation || (step + 1) % kStepsPerObservation == 0,
          .power_iterations = turns && schedule.preconditioned ? (early ? 2U : 1U) : 0U};
}

void BatchOrder::next(const Trainee& member, const PartBits& parts,
                      std::span<std::uint32_t> batch) {
  if ((parts.present() & member.training_parts) == 0)
    throw std::invalid_argument("a member has no rows to train on");
  const auto bits = static_cast<unsigned>(std::bit_width(parts.rows() - 1));
  const std::uint32_t last = (1U << bits) - 1;
  const unsigned shift = bits / 2 + 1;
  const std::uint32_t wanted = member.training_parts;
  for (size_t filled = 0; filled < batch.size();) {
    if (pass_ == 0 || counter_ > last) {
      Random random = Random(member.seed).fork(pass_++);
      for (std::uint32_t& key : keys_) key = static_cast<std::uint32_t>(random.below(1ULL << 32U));
      counter_ = 0;
    }
    // Copies, which the stores into the batch cannot change.
    const std::array keys = keys_;
    std::uint32_t counter = counter_;
    while (counter <= last && filled < batch.size()) {
      // Adding, multiplying by an odd number and folding the high bits down are each one-to-one.
      std::uint32_t row = counter++;
      for (const std::uint32_t key : keys) {
        row = ((row + key) * 0x9E3779B1U) & last;
        row ^= row >> shift;
      }
      batch[filled] = row;
      filled += static_cast<size_t>((parts[row] & wanted) != 0);
    }
    counter_ = counter;
  }
}

void finish_call(Trainee& member, size_t steps, double loss_sum) {
  member.steps_taken += steps;
  member.loss = std::isfinite(loss_sum) ? loss_sum / static_cast<double>(steps) : NAN;
  if (!member.running()) member.state.reset();
}

}  // namespace growmlp
