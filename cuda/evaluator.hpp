#pragma once

#include "driver.hpp"
#include "scatter.hpp"
#include "searches.hpp"

namespace growmlp::cuda {

/// A search that has ended takes empty steps until the host looks. So the host looks sooner where
/// steps are long: after about this many multiply-adds.
inline constexpr size_t kWorkBetweenLooks = 50'000'000'000;
inline constexpr size_t kMostStepsBetweenLooks = 64;

/// Losses and gradients over all the rows, once or throughout a search.
class Evaluator {
 public:
  Evaluator(Driver& driver, Reduction* reduction, bool allow_fused)
      : driver_(driver), reduction_(reduction), allow_fused_(allow_fused) {}

  void evaluate(const Architecture& shape, const Request& request, std::span<Member> members);
  bool minimise(const Architecture& shape, const Request& request, std::span<Member> members,
                const SearchPlan& plan);
  /// Leaves the scatter of all processes' rows in the kSums slot.
  template <class Real>
  void sum_scatter(Context<Real>& context, const Architecture& shape, const Scatter& scatter);

 private:
  template <class Real>
  class Pass;

  template <class Real>
  void evaluate_in(const Architecture& shape, const Request& request, std::span<Member> members);
  /// Returns false if it was told to stop.
  template <class Real>
  bool search_in(const Architecture& shape, const Request& request, std::span<const Member> members,
                 const SearchPlan& plan);

  Driver& driver_;
  Reduction* reduction_;
  bool allow_fused_;
  Searches searches_;
};

}  // namespace growmlp::cuda
