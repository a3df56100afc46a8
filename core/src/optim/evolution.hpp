#pragma once

#include <span>
#include <vector>

#include "growmlp/random.hpp"

namespace growmlp {

using std::size_t;

/// Courrieu's evolutionary search, which needs no gradient. Two members meet, and the worse is
/// replaced by a Gaussian draw around the better. The spread shrinks when a generation of as many
/// meetings as members fails to improve the population's mean.
class Evolution {
 public:
  struct Options {
    /// Pair off the whole population at once, and not two members at a time.
    bool batched;
    size_t evaluations;
  };

  /// Only the `free` positions of a point ever change.
  Evolution(std::vector<std::vector<double>> points, std::span<const size_t> free,
            const Options& options, Random random);

  bool running() const { return !pending_.empty(); }
  /// The members whose values are wanted: at first all of them.
  std::span<const size_t> ask() const { return pending_; }
  std::span<double> point(size_t member) { return points_[member]; }
  void tell(std::span<const double> values);
  const std::vector<double>& best() const;

 private:
  void end_generation();
  void breed();

  std::vector<std::vector<double>> points_;
  std::span<const size_t> free_;
  Options options_;
  Random random_;
  std::vector<double> values_;
  std::vector<size_t> order_;
  std::vector<size_t> pending_;
  double spread_;
  double mean_;
  size_t evaluations_ = 0;
  size_t generation_ = 0;
};

}  // namespace growmlp
