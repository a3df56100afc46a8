#include "optim/evolution.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace growmlp {
namespace {

/// Inputs are standardised, so this is the scale of a useful step for any table.
constexpr double kFirstSpread = 0.5;
constexpr double kLastSpread = 1e-4;
constexpr double kShrink = 0.8;

}  // namespace

Evolution::Evolution(std::vector<std::vector<double>> points, std::span<const size_t> free,
                     const Options& options, Random random)
    : points_(std::move(points)),
      free_(free),
      options_(options),
      random_(random),
      values_(points_.size(), INFINITY),
      order_(points_.size()),
      spread_(kFirstSpread),
      mean_(INFINITY) {
  if (points_.size() < 2) throw std::invalid_argument("an evolution needs two members or more");
  std::iota(order_.begin(), order_.end(), 0);
  pending_.assign(order_.begin(), order_.end());
  pending_.resize(std::min(pending_.size(), options.evaluations));
}

void Evolution::tell(std::span<const double> values) {
  for (size_t i = 0; i < pending_.size(); ++i) {
    values_[pending_[i]] = std::isfinite(values[i]) ? values[i] : INFINITY;
  }
  evaluations_ += pending_.size();
  pending_.clear();
  if (evaluations_ / points_.size() > generation_) end_generation();
  if (spread_ > kLastSpread) breed();
}

void Evolution::end_generation() {
  ++generation_;
  const double mean = std::accumulate(values_.begin(), values_.end(), 0.0);
  if (!(mean < mean_)) spread_ *= kShrink;
  mean_ = mean;
}

void Evolution::breed() {
  const size_t pairs =
      std::min(options_.batched ? points_.size() / 2 : 1, options_.evaluations - evaluations_);
  for (size_t i = 0; i < 2 * pairs; ++i) {
    std::swap(order_[i], order_[i + random_.below(order_.size() - i)]);
  }
  for (size_t pair = 0; pair < pairs; ++pair) {
    size_t better = order_[2 * pair];
    size_t worse = order_[2 * pair + 1];
    if (values_[worse] < values_[better]) std::swap(better, worse);
    for (const size_t i : free_)
      points_[worse][i] = points_[better][i] + spread_ * random_.normal();
    pending_.push_back(worse);
  }
}

const std::vector<double>& Evolution::best() const {
  return points_[std::ranges::min_element(values_) - values_.begin()];
}

}  // namespace growmlp
