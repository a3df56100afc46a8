// The parts of minibatch training that every back end must do alike.
#pragma once

#include <array>

#include "growmlp/population.hpp"

namespace growmlp {

/// Each throws std::invalid_argument if the arguments do not fit each other or the rows.
void check_curved(const RowSource& rows, const CurvedNetwork& network);
void check_trainees(const RowSource& rows, std::span<const Trainee> members);

/// How much of an average each step keeps: the gradient's, its square's, and a scatter matrix's.
inline constexpr double kMeanMemory = 0.9;
inline constexpr double kSquareMemory = 0.95;
inline constexpr double kScatterMemory = 0.92;
/// A turned basis can meet a gradient far larger than its averages expect, so steps are clipped.
inline constexpr double kLongestStep = 3;
/// Keeps zero over zero out of a step.
inline constexpr double kLeastSquare = 1e-30;
/// This share of a scatter matrix's trace is added to its diagonal, so that it has full rank.
inline constexpr double kScatterRidge = 1e-5;
/// A side of a layer that is longer than this is not preconditioned: that would cost more than the
/// gradient does.
inline constexpr size_t kLongestBasis = 300;

/// What one step does, by its place in the schedule.
struct StepPlan {
  double rate;
  /// Adam's corrections for averages that started at zero.
  double mean_gain;
  double square_gain;
  /// Whether its gradient joins the scatter matrices and the saliency.
  bool observes;
  /// How many power iterations then turn each basis towards its scatter matrix's eigenvectors.
  size_t power_iterations;
};
/// Steps count from 0.
StepPlan plan_step(const Schedule& schedule, size_t step);

/// For each row the bit of its part, or none if it has no weight.
class PartBits {
 public:
  void add(double weight, size_t part) {
    bits_.back() = weight > 0 ? 1U << part : 0;
    present_ |= bits_.back();
    bits_.push_back(0);
  }
  size_t rows() const { return bits_.size() - 1; }
  /// Zero for a row past the end.
  std::uint32_t operator[](size_t row) const { return bits_[row < rows() ? row : rows()]; }
  std::uint32_t present() const { return present_; }

 private:
  std::vector<std::uint32_t> bits_{0};
  std::uint32_t present_ = 0;
};

/// A member's training rows, shuffled anew for each pass. It holds no list of them: a keyed
/// bijection scrambles a counter, and rows that the member does not train on are passed over.
class BatchOrder {
 public:
  /// Throws std::invalid_argument if the member has no rows to train on.
  void next(const Trainee& member, const PartBits& parts, std::span<std::uint32_t> batch);

 private:
  std::uint64_t pass_ = 0;
  std::uint32_t counter_ = 0;
  std::array<std::uint32_t, 3> keys_{};
};

/// Ends a call for a member that took these steps. A member that diverged must not have been
/// written to.
void finish_call(Trainee& member, size_t steps, double loss_sum);

}  // namespace growmlp
