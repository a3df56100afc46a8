#include "export/integer/error_feedback.hpp"

#include <algorithm>
#include <cmath>

namespace growmlp::exporting {
namespace {

/// Real rows are not the synthetic ones, so weights are held near their own values by this share of
/// each signal's variance, and by a floor for a signal that the synthetic rows hardly move.
constexpr double kFeedbackRidge = 0.003;
constexpr double kLeastVariance = 1e4;

double inner(const double* a, const double* b, size_t count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace

ErrorFeedback::ErrorFeedback(std::span<const std::vector<std::int32_t>> rows, size_t first,
                             size_t count)
    : rows_(rows.size()), count_(count), signals_(count * rows_) {
  for (size_t k = 0; k < count; ++k) {
    double sum = 0;
    for (const auto& row : rows) sum += row[first + k];
    for (size_t r = 0; r < rows_; ++r)
      signals_[k * rows_ + r] = rows[r][first + k] - sum / static_cast<double>(rows_);
  }
}

void ErrorFeedback::factorise(const std::vector<size_t>& reads) {
  if (reads == reads_) return;
  reads_ = reads;
  const size_t n = reads.size();
  factor_.resize(n * n);
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      const auto [entry, added] = scatter_.try_emplace(reads[i] * count_ + reads[j]);
      if (added)
        entry->second = inner(&signals_[reads[i] * rows_], &signals_[reads[j] * rows_], rows_);
      const double rest = entry->second - inner(&factor_[i * n], &factor_[j * n], j);
      factor_[i * n + j] = i > j ? rest / factor_[j * n + j]
                                 : std::sqrt(rest + kFeedbackRidge * entry->second +
                                             kLeastVariance * static_cast<double>(rows_));
    }
  }
}

std::vector<std::int32_t> ErrorFeedback::round(const std::vector<size_t>& reads,
                                               std::span<const double> weights,
                                               std::span<const double> targets, int largest,
                                               bool keep_signs) {
  factorise(reads);
  const size_t n = reads.size();
  std::vector<double> missed(targets.begin(), targets.end());
  for (size_t k = 0; k < n; ++k) {
    for (size_t r = 0; r < rows_; ++r) missed[r] -= weights[k] * signals_[reads[k] * rows_ + r];
  }
  // With L L' the scatter, the best change d of the weights has L'd = L^-1 X' missed.
  std::vector<double> wanted(n);
  for (size_t i = 0; i < n; ++i) {
    wanted[i] = (inner(&signals_[reads[i] * rows_], missed.data(), rows_) -
                 inner(&factor_[i * n], wanted.data(), i)) /
                factor_[i * n + i];
  }
  std::vector<std::int32_t> rounded(n);
  for (size_t i = n; i-- > 0;) {
    const double best = weights[i] + wanted[i] / factor_[i * n + i];
    rounded[i] = static_cast<std::int32_t>(
        std::lround(std::clamp<double>(best, keep_signs && weights[i] >= 0 ? 0 : -largest,
                                       keep_signs && weights[i] <= 0 ? 0 : largest)));
    for (size_t j = 0; j < i; ++j) wanted[j] -= factor_[i * n + j] * (rounded[i] - weights[i]);
  }
  return rounded;
}

}  // namespace growmlp::exporting
