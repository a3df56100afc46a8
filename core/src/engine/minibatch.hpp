// The parts of minibatch training that every back end must do alike.
#pragma once

#include <algorithm>
#include <array>

#include "engine/activation.hpp"
#include "growmlp/population.hpp"
#include "growmlp/random.hpp"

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

inline constexpr size_t kMostPowerIterations = 2;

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
GROWMLP_ANYWHERE StepPlan plan_step(const Schedule& schedule, size_t step) {
  constexpr double kWarmUp = 20;
  constexpr size_t kStepsPerObservation = 4;
  // The eigenvectors move fast at first, so they are turned after 1, 2, 4, 8 and 16 steps.
  constexpr size_t kEarlySteps = 32;
  const auto count = static_cast<double>(step + 1);
  const bool early = step < kEarlySteps;
  const bool turns = early ? ((step + 1) & step) == 0 : (step + 1) % kEarlySteps == 0;
  return {.rate = schedule.rate * std::min(count / kWarmUp, 1.0) *
                  (1 - (count - 1) / static_cast<double>(schedule.steps)),
          .mean_gain = 1 / (1 - std::pow(kMeanMemory, count)),
          .square_gain = 1 / (1 - std::pow(kSquareMemory, count)),
          .observes = step < 2 * kStepsPerObservation || (step + 1) % kStepsPerObservation == 0,
          .power_iterations =
              turns && schedule.preconditioned ? (early ? kMostPowerIterations : 1) : 0};
}

/// One pass's order of the rows: a keyed bijection of the numbers from 0 to `last`.
class Shuffle {
 public:
  /// `last` is one less than a power of two, so some numbers are past the last row.
  constexpr Shuffle(size_t rows, std::uint64_t seed, std::uint64_t pass) {
    unsigned bits = 0;
    while ((rows - 1) >> bits != 0) ++bits;
    last_ = (1U << bits) - 1;
    shift_ = bits / 2 + 1;
    Random random = Random(seed).fork(pass);
    for (std::uint32_t& key : keys_) key = static_cast<std::uint32_t>(random.below(1ULL << 32U));
  }

  constexpr std::uint32_t last() const { return last_; }
  /// Adding, multiplying by an odd number and folding the high bits down are each one-to-one.
  constexpr std::uint32_t operator()(std::uint32_t row) const {
    for (const std::uint32_t key : keys_) {
      row = ((row + key) * 0x9E3779B1U) & last_;
      row ^= row >> shift_;
    }
    return row;
  }

 private:
  std::uint32_t last_ = 0;
  unsigned shift_ = 0;
  std::array<std::uint32_t, 3> keys_{};
};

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

/// A member's place in its training rows, which are shuffled anew for each pass. It holds no list
/// of them: a `Shuffle` scrambles a counter, and rows that it does not train on are passed over.
struct BatchOrder {
  std::uint64_t pass = 0;
  std::uint32_t counter = 0;

  void next(const Trainee& member, const PartBits& parts, std::span<std::uint32_t> batch);
};

/// Throws std::invalid_argument unless the member trains on one of these parts.
void check_has_rows(const Trainee& member, std::uint32_t present_parts);

/// Ends a call for a member that took these steps. A member that diverged must not have been
/// written to.
void finish_call(Trainee& member, size_t steps, double loss_sum);

}  // namespace growmlp
