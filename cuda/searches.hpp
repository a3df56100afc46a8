#pragma once

#include "engine/line_search.hpp"
#include "workspace.hpp"

namespace growmlp::cuda {

/// What a search keeps beside its vectors.
struct SearchState {
  LineSearch line;
  size_t pairs = 0;
  /// Of the estimate of the inverse Hessian, before any pair.
  double scale = 1;
};

/// What is on the device for all the searches of one call.
struct SearchMemory {
  SearchState* states = nullptr;
  /// Each member's best free weights.
  Lines points;
  /// Each member's other vectors, and then its pairs or its matrix.
  Lines vectors;
  const size_t* free = nullptr;
  /// For each weight, 0 if it is a bias. Otherwise 1 plus the RecordField of its penalty.
  const std::uint8_t* penalties = nullptr;
  size_t weight_count = 0;
  size_t pair_count = 0;
};

/// Quasi-Newton searches that stay on the device. A block takes a member from the sums of its last
/// evaluation to its next trial point, which it writes into the member's record.
class Searches {
 public:
  static size_t bytes_needed(size_t members, const SearchPlan& plan);

  /// The members' weights are the starting points.
  void start(const Stream& stream, const Architecture& shape, std::span<const Member> members,
             const SearchPlan& plan);
  /// Goes on from the best points, with `more` evaluations beside those left.
  void resume(const Stream& stream, size_t more);

  // The members of `records` are those from `first` on.

  /// Writes their best points into their records.
  void place(const Stream& stream, const Lines& records, size_t first, size_t count) const;
  /// `results` holds two losses and the gradient, as sums. Weights from `first_solved` on were
  /// solved for, and are in `read_out`.
  void tell(const Stream& stream, const Lines& records, size_t first, size_t count,
            const Lines& results, const Lines& read_out, size_t first_solved) const;
  /// As of the last `fetch`, the most evaluations that any of them may still make.
  size_t evaluations_left(size_t first, size_t count) const;
  /// Waits for the device.
  void fetch(const Stream& stream);
  /// Waits, and gives the members their best points.
  void finish(const Stream& stream, std::span<Member> members);

 private:
  SearchMemory memory_;
  size_t targets_ = 0;
  // The host's side of the copies.
  std::vector<SearchState> states_;
  std::vector<double> points_;
  std::vector<size_t> free_;
  std::vector<std::uint8_t> penalties_;
  Buffer device_states_;
  Buffer device_numbers_;
  Buffer device_free_;
  Buffer device_penalties_;
};

}  // namespace growmlp::cuda
