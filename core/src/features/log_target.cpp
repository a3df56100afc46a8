#include "features/log_target.hpp"

#include <algorithm>

#include "engine/losses.hpp"
#include "engine/tile_reader.hpp"

namespace growmlp {

std::optional<LogTarget> LogTarget::find(const Schema& schema, const RowSource& rows) {
  constexpr double kLeastSkew = 0.75;
  if (loss_of(schema).objective != Objective::squared_error || rows.targets() != 1 ||
      schema.targets[0].spread == 0)
    return std::nullopt;
  LogTarget result;
  result.shift_ = schema.targets[0].offset / schema.targets[0].spread;
  const auto count = static_cast<double>(rows.rows());
  double skew = 0;
  for_each_row(rows, [&](auto, auto targets, double, size_t) {
    skew += std::pow(targets[0], 3) / count;
    result.greatest_ = std::max(result.greatest_, targets[0]);
    // A target of zero comes out as rounding noise of either sign.
    const double size = targets[0] + result.shift_;
    result.logarithms_.push_back(size > 1e-12 * result.shift_ ? std::log(size) : NAN);
    result.mean_ += result.logarithms_.back() / count;
  });
  for (const double value : result.logarithms_)
    result.deviation_ += std::pow(value - result.mean_, 2) / count;
  result.deviation_ = std::sqrt(result.deviation_);
  if (skew < kLeastSkew || !(result.deviation_ > 0)) return std::nullopt;
  for (double& value : result.logarithms_) value = (value - result.mean_) / result.deviation_;
  return result;
}

void LogTarget::undo(std::span<double> outputs) const {
  for (double& output : outputs)
    output = std::min(std::exp(mean_ + deviation_ * output) - shift_, greatest_);
}

}  // namespace growmlp
