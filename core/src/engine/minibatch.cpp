#include "engine/minibatch.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

namespace growmlp {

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

void check_has_rows(const Trainee& member, std::uint32_t present_parts) {
  if ((present_parts & member.training_parts) == 0)
    throw std::invalid_argument("a member has no rows to train on");
}

void BatchOrder::next(const Trainee& member, const PartBits& parts,
                      std::span<std::uint32_t> batch) {
  check_has_rows(member, parts.present());
  const std::uint32_t wanted = member.training_parts;
  for (size_t filled = 0;; ++pass, counter = 0) {
    const Shuffle shuffle(parts.rows(), member.seed, pass);
    // A copy, which the stores into the batch cannot change.
    std::uint32_t place = counter;
    while (place <= shuffle.last() && filled < batch.size()) {
      const std::uint32_t row = batch[filled] = shuffle(place++);
      filled += static_cast<size_t>((parts[row] & wanted) != 0);
    }
    counter = place;
    if (filled == batch.size()) return;
  }
}

void finish_call(Trainee& member, size_t steps, double loss_sum) {
  member.steps_taken += steps;
  member.loss = std::isfinite(loss_sum) ? loss_sum / static_cast<double>(steps) : NAN;
  if (!member.running()) member.state.reset();
}

}  // namespace growmlp
