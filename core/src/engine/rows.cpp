#include "growmlp/rows.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/tile_reader.hpp"

namespace growmlp {

MemoryRows MemoryRows::copy_of(const RowSource& source) {
  MemoryRows copy(source.inputs(), source.targets());
  copy.reserve(source.rows());
  for_each_row(source, [&](auto inputs, auto targets, double weight, size_t part) {
    copy.add(inputs, targets, weight, part);
  });
  return copy;
}

void MemoryRows::reserve(size_t rows) {
  values_.reserve(rows * (inputs_ + targets_));
  weights_.reserve(rows);
  parts_.reserve(rows);
}

void MemoryRows::add(std::span<const double> inputs, std::span<const double> targets, double weight,
                     size_t part) {
  if (inputs.size() != inputs_ || targets.size() != targets_) {
    throw std::invalid_argument("a row has the wrong number of inputs or targets");
  }
  if (!std::isfinite(weight) || weight < 0 || part >= kMaxParts) {
    throw std::invalid_argument("a row needs a finite weight of 0 or more, and a part below 32");
  }
  values_.insert(values_.end(), inputs.begin(), inputs.end());
  values_.insert(values_.end(), targets.begin(), targets.end());
  weights_.push_back(weight);
  parts_.push_back(static_cast<std::uint8_t>(part));
}

std::span<const double> MemoryRows::inputs_of(size_t row) const {
  return {values_.data() + row * (inputs_ + targets_), inputs_};
}

std::span<const double> MemoryRows::targets_of(size_t row) const {
  return {values_.data() + row * (inputs_ + targets_) + inputs_, targets_};
}

void MemoryRows::read(size_t first, size_t count, const RowTile& tile) const {
  for (size_t r = 0; r < count; ++r) {
    const double* row = inputs_of(first + r).data();
    for (size_t c = 0; c < inputs_; ++c) tile.inputs[c * tile.stride + r] = row[c];
    for (size_t c = 0; c < targets_; ++c) tile.targets[c * tile.stride + r] = row[inputs_ + c];
    tile.weights[r] = weights_[first + r];
    tile.parts[r] = parts_[first + r];
  }
}

Fold plain_fold(const RowSource& rows, std::uint32_t training_parts) {
  Fold fold{training_parts, 0, 0, std::vector<double>(rows.targets(), 0.0),
            std::vector<double>(rows.targets(), 1.0)};
  for_each_row(rows, [&](auto, auto, double weight, size_t part) {
    (fold.trains_on(part) ? fold.training_weight : fold.held_out_weight) += weight;
  });
  if (fold.training_weight <= 0) throw std::invalid_argument("a fold has no rows to train on");
  return fold;
}

Fold centred_fold(const RowSource& rows, Task task, std::uint32_t training_parts) {
  Fold fold = plain_fold(rows, training_parts);
  const size_t count = rows.targets();
  std::vector<double> scatter(count);
  std::vector<double> seen(count);
  // West's weighted update, which leaves a constant target with a scatter of exactly zero.
  for_each_row(rows, [&](auto, auto targets, double weight, size_t part) {
    if (!fold.trains_on(part) || weight == 0) return;
    for (size_t c = 0; c < count; ++c) {
      if (std::isnan(targets[c])) continue;
      seen[c] += weight;
      const double step = targets[c] - fold.offsets[c];
      fold.offsets[c] += step * (weight / seen[c]);
      scatter[c] += weight * step * (targets[c] - fold.offsets[c]);
    }
  });
  for (size_t c = 0; c < count; ++c) {
    // Two classes share one column, and their two codings add up to its standardisation.
    const bool by_prior = task == Task::classify && count > 1;
    const double spread = by_prior ? fold.offsets[c] : scatter[c] / seen[c];
    fold.scales[c] = spread > 0 ? 1 / std::sqrt(spread) : 1;
  }
  return fold;
}

}  // namespace growmlp
