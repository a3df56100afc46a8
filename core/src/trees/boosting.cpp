#include "trees/boosting.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/threads.hpp"

namespace growmlp {
namespace {

template <class Formula>
double formula_loss(Formula formula, std::span<const float> outputs, std::span<const float> targets,
                    float* slopes, float* curvatures) {
  double loss = 0;
  for (size_t c = 0; c < outputs.size(); ++c) {
    if (slopes == nullptr) {
      loss += formula.template value<ScalarMath>(outputs[c], targets[c]);
    } else {
      slopes[c] = formula.template slope<ScalarMath>(outputs[c], targets[c]) / 2;
      curvatures[c] = static_cast<float>(formula.curvature(outputs[c], targets[c]) / 2);
    }
  }
  return loss;
}

/// Within 2% of e^x from -6 to 0, which is ample for a slope. Unlike the library's, it
/// goes into vectors.
float rough_exp(float x) {
  float power = std::max(1 + x / 1024, 0.95F);
#pragma GCC unroll 10
  for (int k = 0; k < 10; ++k) power *= power;
  return power;
}

double formula_loss(CrossEntropy /*formula*/, std::span<const float> outputs,
                    std::span<const float> targets, float* slopes, float* curvatures) {
  const size_t count = outputs.size();
  // A single logit competes with an implied one of zero.
  const float top = count == 1 ? std::max(outputs[0], 0.0F) : std::ranges::max(outputs);
  if (slopes == nullptr) {
    float total = count == 1 ? std::exp(-top) : 0;
    for (const float output : outputs) total += std::exp(output - top);
    return top + std::log(total) -
           std::inner_product(outputs.begin(), outputs.end(), targets.begin(), 0.0F);
  }
#pragma omp simd
  for (size_t c = 0; c < count; ++c) slopes[c] = rough_exp(outputs[c] - top);
  const float share = 1 / std::reduce(slopes, slopes + count, count == 1 ? rough_exp(-top) : 0);
#pragma omp simd
  for (size_t c = 0; c < count; ++c) {
    const float probability = slopes[c] * share;
    slopes[c] = probability - targets[c];
    curvatures[c] = probability * (1 - probability);
  }
  return 0;
}

/// One fold's forest as it grows.
class Booster {
 public:
  Booster(const BinnedRows& rows, std::uint32_t training_parts, size_t held_out_part,
          const TreeLoss& loss, const std::vector<double>& start, const Boosting& boosting,
          Random random)
      : rows_(rows),
        loss_(loss),
        boosting_(boosting),
        random_(random),
        finder_(rows, boosting.splits),
        forest_{start} {
    for (std::uint32_t row = 0; row < rows.rows(); ++row) {
      if (((training_parts >> rows.parts[row]) & 1U) != 0) {
        training_.push_back(row);
      } else if (rows.parts[row] == held_out_part) {
        held_out_.push_back(row);
      }
      for (const double output : start) outputs_.push_back(static_cast<float>(output));
    }
  }

  /// With the splits of another, if it is given.
  void add_tree(const Tree* like = nullptr) {
    draw_sample();
    const size_t width = rows_.outputs == 1 ? 2 : 4;
    std::vector<BinSplit>& splits = splits_.emplace_back();
    if (like == nullptr) {
      splits = finder_.find(sample_, split_terms(width), width, random_);
    } else {
      for (const auto& [input, threshold] : like->splits)
        splits.push_back({input, bin_of(rows_.thresholds[input], threshold)});
    }
    Tree& tree = forest_.trees.emplace_back();
    leaves_.assign(rows_.rows(), 0);
    for (const BinSplit& split : splits) {
      const std::uint8_t* bins = rows_.bins_of(split.input).data();
      const auto bit = static_cast<std::uint8_t>(1U << tree.splits.size());
      const auto last_below = static_cast<std::uint8_t>(split.bin);
      std::uint8_t* leaves = leaves_.data();
      const size_t end = rows_.rows();
#pragma omp simd
      for (size_t row = 0; row < end; ++row) leaves[row] |= bins[row] > last_below ? bit : 0;
      tree.splits.push_back({split.input, rows_.thresholds[split.input][split.bin]});
    }
    tree.leaves = newton_steps(size_t{1} << splits.size());
    const size_t outputs = rows_.outputs;
    for (size_t row = 0; row < rows_.rows() && outputs == 1; ++row)
      outputs_[row] += tree.leaves[leaves_[row]];
    for (size_t row = 0; row < rows_.rows() && outputs > 1; ++row) {
      float* own = &outputs_[row * outputs];
      const float* leaf = &tree.leaves[leaves_[row] * outputs];
#pragma omp simd
      for (size_t c = 0; c < outputs; ++c) own[c] += leaf[c];
    }
  }

  /// The sums of the held-out rows' losses and of their weights.
  std::array<double, 2> held_out_loss() const {
    std::array<double, 2> sums{};
    for (const std::uint32_t row : held_out_) {
      sums[0] += rows_.weights[row] * row_loss(row, nullptr, nullptr);
      sums[1] += rows_.weights[row];
    }
    return sums;
  }

  void keep(size_t trees, Boosted& result) {
    forest_.trees.resize(trees);
    result.forests.push_back(std::move(forest_));
    std::vector<double>& gains = result.gains.emplace_back(rows_.inputs());
    for (const std::vector<BinSplit>& splits : std::span(splits_).first(trees)) {
      for (const BinSplit& split : splits) gains[split.input] += split.gain;
    }
  }

 private:
  double row_loss(size_t row, float* slopes, float* curvatures) const {
    const size_t width = rows_.outputs;
    return loss_(std::span(outputs_).subspan(row * width, width),
                 std::span(rows_.targets).subspan(row * width, width), slopes, curvatures);
  }

  /// Short runs of the shuffled rows, which are read in order.
  void draw_sample() {
    const size_t run = std::clamp<size_t>(training_.size() / 200, 1, 32);
    const double share = std::min(boosting_.row_share, static_cast<double>(boosting_.most_rows) /
                                                           static_cast<double>(training_.size()));
    sample_.clear();
    for (size_t first = 0; first < training_.size(); first += run) {
      if (random_.uniform() >= share) continue;
      const auto own = std::span(training_).subspan(first, std::min(run, training_.size() - first));
      sample_.insert(sample_.end(), own.begin(), own.end());
    }
    const size_t width = rows_.outputs;
    slopes_.resize(sample_.size() * width);
    curvatures_.resize(slopes_.size());
    for (size_t k = 0; k < sample_.size(); ++k) {
      row_loss(sample_[k], &slopes_[k * width], &curvatures_[k * width]);
      const float weight = rows_.weights[sample_[k]];
      for (size_t c = 0; c < width && weight != 1; ++c) {
        slopes_[k * width + c] *= weight;
        curvatures_[k * width + c] *= weight;
      }
    }
  }

  /// Many outputs are folded into three sums with random signs, which differ from tree to tree.
  std::span<const float> split_terms(size_t width) {
    const size_t outputs = rows_.outputs;
    const size_t sums = width - 1;
    std::vector<size_t> order(outputs);
    std::iota(order.begin(), order.end(), 0);
    random_.shuffle(std::span(order));
    terms_.assign(sample_.size() * width, 0);
    const float share = 1 / static_cast<float>(std::min(outputs, sums));
    for (size_t place = 0; place < outputs; ++place) {
      const float sign = random_.below(2) == 0 ? 1 : -1;
      for (size_t k = 0; k < sample_.size(); ++k) {
        terms_[k * width] += share * curvatures_[k * outputs + order[place]];
        terms_[k * width + 1 + place % sums] += sign * slopes_[k * outputs + order[place]];
      }
    }
    return terms_;
  }

  std::vector<float> newton_steps(size_t leaves) const {
    const size_t width = rows_.outputs;
    std::vector<float> steps(leaves * width);
    std::vector<float> curvatures(steps.size(), static_cast<float>(boosting_.splits.ridge));
    for (size_t k = 0; k < sample_.size(); ++k) {
      const size_t first = leaves_[sample_[k]] * width;
#pragma omp simd
      for (size_t c = 0; c < width; ++c) {
        steps[first + c] -= slopes_[k * width + c];
        curvatures[first + c] += curvatures_[k * width + c];
      }
    }
    const double risen =
        static_cast<double>(splits_.size()) / static_cast<double>(boosting_.rising_trees);
    const auto rate =
        static_cast<float>(std::lerp(boosting_.first_rate, boosting_.rate, std::min(risen, 1.0)));
    for (size_t i = 0; i < steps.size(); ++i) steps[i] *= rate / curvatures[i];
    return steps;
  }

  const BinnedRows& rows_;
  const TreeLoss& loss_;
  const Boosting& boosting_;
  Random random_;
  SplitFinder finder_;
  Forest forest_;
  std::vector<std::vector<BinSplit>> splits_;
  std::vector<std::uint32_t> training_;
  std::vector<std::uint32_t> held_out_;
  /// For every row.
  std::vector<float> outputs_;
  std::vector<std::uint8_t> leaves_;
  /// For the rows that the newest tree sees.
  std::vector<std::uint32_t> sample_;
  std::vector<float> slopes_;
  std::vector<float> curvatures_;
  std::vector<float> terms_;
};

}  // namespace

TreeLoss tree_loss(Objective objective) {
  return with_formula(objective, [](auto formula) -> TreeLoss {
    return [formula](auto... row) { return formula_loss(formula, row...); };
  });
}

Boosted boost(const BinnedRows& rows, std::span<const std::uint32_t> folds, const TreeLoss& loss,
              const std::vector<double>& start, const Boosting& boosting, size_t threads,
              const Random& random, const std::function<bool(double, double)>& gives_up) {
  std::vector<Booster> boosters;
  boosters.reserve(folds.size());
  for (size_t f = 0; f < folds.size(); ++f)
    boosters.emplace_back(rows, folds[f], f, loss, start, boosting, random.fork(f));
  const auto held_out_loss = [&] {
    double losses = 0;
    double weights = 0;
    for (const Booster& booster : boosters) {
      const std::array<double, 2> own = booster.held_out_loss();
      losses += own[0];
      weights += own[1];
    }
    return losses / weights;
  };
  Boosted result;
  result.loss = result.first_loss = held_out_loss();
  // With no held-out rows, every tree stays.
  const bool judged = !std::isnan(result.loss);
  size_t kept = 0;
  for (size_t trees = 0; trees < boosting.most_trees &&
                         trees < kept + kept / 8 + boosting.patience * boosting.trees_per_round;) {
    parallel_for(threads, boosters.size(), [&](size_t f, size_t /*thread*/) {
      for (size_t k = 0; k < boosting.trees_per_round; ++k) boosters[f].add_tree();
    });
    trees += boosting.trees_per_round;
    const double gain = result.loss - held_out_loss();
    if (gain > 0 || !judged) {
      result.loss -= gain;
      kept = trees;
    }
    if (gives_up && gives_up(result.loss, gain)) break;
  }
  for (Booster& booster : boosters) booster.keep(kept, result);
  return result;
}

Forest with_new_leaves(const Forest& forest, const BinnedRows& rows, std::uint32_t training_parts,
                       const TreeLoss& loss, const Boosting& boosting, const Random& random) {
  Booster booster(rows, training_parts, 0, loss, forest.start, boosting, random);
  for (const Tree& tree : forest.trees) booster.add_tree(&tree);
  Boosted result;
  booster.keep(forest.trees.size(), result);
  return std::move(result.forests[0]);
}

}  // namespace growmlp
