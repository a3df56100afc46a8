#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "engine/contract.hpp"
#include "launch.cuh"
#include "ranking.hpp"
#include "thrust_platform.cuh"

namespace growmlp::cuda {
namespace {

/// Orders positions by member, then by falling gain, then by position.
struct Ranking {
  const double* gains;
  size_t per_member;

  __host__ __device__ double gain(size_t position) const {
    const double value = gains[position];
    return fabs(value) < INFINITY ? value : kNoGain;
  }
  __host__ __device__ bool operator()(size_t a, size_t b) const {
    if (a / per_member != b / per_member || gain(a) == gain(b)) return a < b;
    return gain(a) > gain(b);
  }
};

__global__ void take_best(Ranking ranking, const size_t* order, size_t keep, RankedUnit* best) {
  const size_t rank = thread_x();
  if (rank >= keep) return;
  const size_t member = blockIdx.z;
  const size_t position = order[member * ranking.per_member + rank];
  best[member * keep + rank].index = position % ranking.per_member;
  best[member * keep + rank].gain = ranking.gain(position);
}

}  // namespace

void need_ranking(size_t per_member, Needs& needs) {
  needs[kRanking] = per_member * (sizeof(size_t) + sizeof(RankedUnit)) / sizeof(double);
}

const RankedUnit* rank_candidates(const Context<double>& context, const double* gains,
                                  size_t per_member, size_t keep, Buffer& scratch) {
  const size_t count = context.batch.members * per_member;
  const Ranking ranking{gains, per_member};
  auto* order = context.workspace.data<size_t>(kRanking);
  auto* best = reinterpret_cast<RankedUnit*>(order + count);
  run_thrust(context.stream.get(), scratch, [=](const auto& policy) {
    thrust::sequence(policy, order, order + count);
    thrust::sort(policy, order, order + count, ranking);
  });
  launch(context.stream, {keep, 1, context.batch.members}, take_best, ranking, order, keep, best);
  return best;
}

}  // namespace growmlp::cuda
