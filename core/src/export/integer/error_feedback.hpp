#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace growmlp::exporting {

using std::size_t;

/// Rounds a unit's weights one at a time, and lets those that are left make up for each error, as
/// far as their signals are correlated. This is Babai's nearest plane, which GPTQ uses too.
class ErrorFeedback {
 public:
  /// A layer reads `count` signals of each row, from `first` on.
  ErrorFeedback(std::span<const std::vector<std::int32_t>> rows, size_t first, size_t count);

  /// Whole weights of at most `largest`, near `weights`, whose sum on each row follows `targets` up
  /// to a constant. So they also make up for some of the errors of earlier layers.
  std::vector<std::int32_t> round(const std::vector<size_t>& reads, std::span<const double> weights,
                                  std::span<const double> targets, int largest, bool keep_signs);

 private:
  void factorise(const std::vector<size_t>& reads);

  size_t rows_;
  size_t count_;
  /// Each signal on all rows, less its mean.
  std::vector<double> signals_;
  /// The entries of their scatter that have been needed.
  std::unordered_map<size_t, double> scatter_;
  /// The Cholesky factor for the last reads, which the units of a dense layer share.
  std::vector<size_t> reads_;
  std::vector<double> factor_;
};

}  // namespace growmlp::exporting
