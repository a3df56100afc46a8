#include "evaluator.hpp"

#include <numeric>

#include "fused.hpp"
#include "loss.hpp"

namespace growmlp::cuda {

/// One evaluation, by the path that suits the shape. A member's results are two losses and its
/// gradient, as sums, and for the criterion then each target's share of it and the read-out.
template <class Real>
class Evaluator::Pass {
 public:
  Pass(Evaluator& evaluator, const Architecture& shape, const Request& request)
      : evaluator_(evaluator),
        driver_(evaluator.driver_),
        shape_(shape),
        request_(request),
        needs_(driver_.basic_needs(shape)) {
    const PlacedLayer& output = shape.output();
    const DeviceRows<Real>& rows = driver_.template rows<Real>();
    // A reduction must come between the two sums.
    if (evaluator.allow_fused_ && evaluator.reduction_ == nullptr && rows.resident())
      fused_ = plan_fused(shape, rows.padded_rows(), sizeof(Real), driver_.stream().shared_bytes());
    needs_[kResults] = sum_count() + (solves() ? output.units * (1 + output.width) : 0);
    if (fused_) {
      needs_[kStates] = 0;
      return;
    }
    needs_[kNarrowWeights] = std::is_same_v<Real, float> ? shape.weight_count() : 0;
    need_loss(shape, needs_);
    if (solves()) need_scatter({output.reads(), output.units}, needs_);
  }

  const Needs& needs() const { return needs_; }
  bool solves() const { return request_.objective == Objective::criterion; }
  size_t first_solved() const { return solves() ? shape_.output().offset : shape_.weight_count(); }
  size_t sum_count() const { return 2 + (request_.gradient ? first_solved() : 0); }
  size_t read_out_place() const { return sum_count() + shape_.output().units; }

  Lines run(Context<Real>& context) const {
    const Lines results = context.workspace.matrix(kResults, 1, needs_[kResults]);
    if (fused_) {
      evaluate_fused(context, *fused_, request_, results, sum_count());
      return results;
    }
    context.stream.zero(results.data, context.batch.members * results.stride);
    narrow_weights(context);
    if (solves()) {
      const Scatter scatter{shape_.output().reads(), shape_.output().units};
      evaluator_.sum_scatter(context, shape_, scatter);
      solve_readouts(context, shape_.output(), scatter, results.from(sum_count()));
      narrow_weights(context);
    }
    driver_.for_each_tile(context, [&](size_t /*first_row*/) {
      if (!solves() || !driver_.template has_one_tile<Real>()) compute_hidden(context, shape_);
      add_loss(context, shape_, request_, results);
    });
    return results;
  }

 private:
  Evaluator& evaluator_;
  Driver& driver_;
  const Architecture& shape_;
  const Request& request_;
  Needs needs_;
  std::optional<FusedPlan> fused_;
};

void Evaluator::evaluate(const Architecture& shape, const Request& request,
                         std::span<Member> members) {
  if (request.precision == Precision::mixed) {
    evaluate_in<float>(shape, request, members);
  } else {
    evaluate_in<double>(shape, request, members);
  }
}

template <class Real>
void Evaluator::evaluate_in(const Architecture& shape, const Request& request,
                            std::span<Member> members) {
  const Pass<Real> pass(*this, shape, request);
  const size_t sums = pass.sum_count();
  driver_.for_each_group<Real>(pass.needs(), members, [&](Context<Real>& context, size_t first) {
    const size_t count = context.batch.members;
    const Lines results = pass.run(context);
    double* fetched = driver_.fetch(results.data, count * results.stride);
    for (size_t k = 0; k < count && reduction_ != nullptr; ++k)
      reduction_->sum({fetched + k * results.stride, sums});
    driver_.on_host_threads(count, results.stride, [&](size_t k) {
      Member& member = members[first + k];
      const double* result = fetched + k * results.stride;
      member.losses = {result[0], result[1], 0};
      std::copy(result + 2, result + sums, member.gradient.begin());
      if (pass.solves()) {
        const double* read_out = result + pass.read_out_place();
        member.losses.criterion = std::accumulate(result + sums, read_out, 0.0);
        std::copy(read_out, result + results.stride, &member.weights[pass.first_solved()]);
      }
      finish_member(shape, request, member);
    });
  });
}

bool Evaluator::minimise(const Architecture& shape, const Request& request,
                         std::span<Member> members, const SearchPlan& plan) {
  // Sums that pass through other processes come to the host at every step anyway.
  if (reduction_ != nullptr ||
      Searches::bytes_needed(members.size(), plan) > free_device_bytes() / 16)
    return false;
  if (members.empty() || plan.free.empty()) return true;
  const Stream& stream = driver_.stream();
  const Drain drain(stream);
  searches_.start(stream, shape, members, plan);
  Request exact = request;
  exact.precision = Precision::float64;
  if (request.precision == Precision::float64) {
    search_in<double>(shape, exact, members, plan);
  } else if (search_in<float>(shape, request, members, plan)) {
    searches_.resume(stream, plan.finish);
    search_in<double>(shape, exact, members, plan);
  }
  searches_.finish(stream, members);
  return true;
}

template <class Real>
bool Evaluator::search_in(const Architecture& shape, const Request& request,
                          std::span<const Member> members, const SearchPlan& plan) {
  const Pass<Real> pass(*this, shape, request);
  const Stream& stream = driver_.stream();
  std::vector<Member> ridged(members.begin(), members.end());
  for (Member& member : ridged) member.penalties = penalties_for(request, member.penalties);
  bool stopped = false;
  driver_.for_each_group<Real>(pass.needs(), ridged, [&](Context<Real>& context, size_t first) {
    const size_t count = context.batch.members;
    const Lines& records = context.batch.records;
    const size_t work = count * driver_.rows<Real>().padded_rows() * shape.weight_count();
    const size_t between_looks =
        std::clamp<size_t>(kWorkBetweenLooks / work, 1, kMostStepsBetweenLooks);
    searches_.place(stream, records, first, count);
    size_t left = searches_.evaluations_left(first, count);
    do {
      stopped = stopped || (plan.should_stop && plan.should_stop());
      const size_t steps = stopped ? 0 : std::min(left, between_looks);
      for (size_t step = 0; step < steps; ++step) {
        const Lines results = pass.run(context);
        searches_.tell(stream, records, first, count, results, results.from(pass.read_out_place()),
                       pass.first_solved());
      }
      searches_.fetch(stream);
      left = std::min(left - steps, searches_.evaluations_left(first, count));
    } while (left > 0 && !stopped);
  });
  return !stopped;
}

template <class Real>
void Evaluator::sum_scatter(Context<Real>& context, const Architecture& shape,
                            const Scatter& scatter) {
  const Stream& stream = context.stream;
  double* sums = context.workspace.data(kSums);
  const size_t count = context.batch.members * scatter.size();
  stream.zero(sums, count);
  driver_.for_each_tile(context, [&](size_t /*first_row*/) {
    compute_hidden(context, shape);
    add_scatter(context, shape, scatter);
  });
  if (reduction_ == nullptr) return;
  double* fetched = driver_.fetch(sums, count);
  reduction_->sum({fetched, count});
  stream.upload(sums, fetched, count);
  stream.wait();
}

template void Evaluator::sum_scatter(Context<double>&, const Architecture&, const Scatter&);

}  // namespace growmlp::cuda
