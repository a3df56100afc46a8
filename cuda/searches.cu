#include <algorithm>

#include "launch.cuh"
#include "searches.hpp"

namespace growmlp::cuda {
namespace {

enum VectorLine : std::uint8_t { kGradient, kTrialGradient, kDirection, kUpdate, kCurvature };

size_t line_count(const SearchPlan& plan) {
  return kCurvature + (plan.memory == 0 ? plan.free.size() : 2 * plan.memory);
}

/// LineSearch's vectors, within one block. A thread owns the same entries of every vector, so only
/// sums and BFGS's matrix need barriers. Every thread reaches the same decisions.
class BlockVectors {
 public:
  __device__ BlockVectors(const SearchMemory& memory, size_t member, double* weights,
                          SearchState& state)
      : memory_(memory),
        member_(member),
        size_(memory.points.stride),
        weights_(weights),
        point_(memory.points.line(member, 0)),
        state_(state) {}

  template <class Body>
  __device__ void each(const Body& body) const {
    for (size_t i = threadIdx.x; i < size_; i += blockDim.x) body(i);
  }
  __device__ double* line(size_t index) const { return memory_.vectors.line(member_, index); }

  __device__ bool has_curvature() const { return state_.pairs > 0; }
  __device__ void forget() { state_.pairs = 0; }
  __device__ double trial_slope() const { return dot(line(kTrialGradient), line(kDirection)); }

  __device__ void learn(double step) {
    double* s = line(kDirection);
    double* y = line(kGradient);
    each([&](size_t i) {
      s[i] *= step;
      y[i] = line(kTrialGradient)[i] - y[i];
    });
    const double sy = dot(s, y);
    const double yy = dot(y, y);
    if (!(sy > kLeastPairCosine * sqrt(yy * dot(s, s)))) return;
    state_.scale = sy / yy;
    if (memory_.pair_count == 0) {
      update_matrix(s, y, sy);
    } else {
      const size_t slot = state_.pairs % memory_.pair_count;
      const double factor = 1 / sqrt(sy);
      each([&](size_t i) {
        step_of(slot)[i] = factor * s[i];
        change_of(slot)[i] = factor * y[i];
      });
    }
    ++state_.pairs;
  }

  __device__ void accept() const {
    each([&](size_t i) {
      point_[i] = weights_[memory_.free[i]];
      line(kGradient)[i] = line(kTrialGradient)[i];
    });
  }

  __device__ double aim() const {
    double* q = line(kDirection);
    const double* gradient = line(kGradient);
    if (has_curvature() && memory_.pair_count == 0) {
      __syncthreads();
      each([&](size_t i) { q[i] = -matrix_times(gradient, i); });
    } else {
      each([&](size_t i) { q[i] = -gradient[i]; });
      if (has_curvature()) apply_pairs(q);
    }
    return dot(q, gradient);
  }

  __device__ void propose(double step) const {
    each([&](size_t i) { weights_[memory_.free[i]] = point_[i] + step * line(kDirection)[i]; });
  }

 private:
  __device__ double dot(const double* a, const double* b) const {
    double sum = 0;
    each([&](size_t i) { sum += a[i] * b[i]; });
    return block_sum(sum);
  }
  /// Scaled so that their product is 1.
  __device__ double* step_of(size_t slot) const { return line(kCurvature + 2 * slot); }
  __device__ double* change_of(size_t slot) const { return line(kCurvature + 2 * slot + 1); }

  /// L-BFGS's two loops.
  __device__ void apply_pairs(double* q) const {
    double* shares = shared_memory() + blockDim.x + kPartialSums;
    const size_t count = std::min(state_.pairs, memory_.pair_count);
    for (size_t age = 0; age < count; ++age) {
      const size_t slot = (state_.pairs - 1 - age) % memory_.pair_count;
      const double share = dot(step_of(slot), q);
      if (threadIdx.x == 0) shares[age] = share;
      each([&](size_t i) { q[i] -= share * change_of(slot)[i]; });
    }
    each([&](size_t i) { q[i] *= state_.scale; });
    for (size_t age = count; age-- > 0;) {
      const size_t slot = (state_.pairs - 1 - age) % memory_.pair_count;
      // The sum's barriers come before the share is read.
      const double part = dot(change_of(slot), q);
      each([&](size_t i) { q[i] += (shares[age] - part) * step_of(slot)[i]; });
    }
  }

  /// The matrix is symmetric, so a thread owns a column, and neighbours read neighbours.
  __device__ double matrix_times(const double* vector, size_t i) const {
    double sum = 0;
    for (size_t j = 0; j < size_; ++j) sum += line(kCurvature + j)[i] * vector[j];
    return sum;
  }

  /// BFGS's update, as H += u s' + s u'.
  __device__ void update_matrix(const double* s, const double* y, double sy) const {
    double* u = line(kUpdate);
    each([&](size_t i) {
      for (size_t j = 0; j < size_ && !has_curvature(); ++j)
        line(kCurvature + j)[i] = i == j ? state_.scale : 0;
      u[i] = matrix_times(y, i);
    });
    const double stretch = (1 + dot(u, y) / sy) / 2;
    each([&](size_t i) { u[i] = (stretch * s[i] - u[i]) / sy; });
    __syncthreads();
    each([&](size_t i) {
      for (size_t j = 0; j < size_; ++j) line(kCurvature + j)[i] += u[i] * s[j] + s[i] * u[j];
    });
  }

  const SearchMemory& memory_;
  size_t member_;
  size_t size_;
  double* weights_;
  double* point_;
  SearchState& state_;
};

__global__ void place_points(SearchMemory memory, size_t first, Lines weights) {
  const size_t i = thread_x();
  if (i < memory.points.stride)
    weights.line(blockIdx.z, 0)[memory.free[i]] = memory.points.line(first + blockIdx.z, 0)[i];
}

/// It first does what `finish_member` does on the host.
__global__ void search_in_block(SearchMemory memory, size_t first, Lines records, Lines all_weights,
                                Lines results, Lines read_out, size_t first_solved) {
  const size_t member = first + blockIdx.z;
  SearchState state = memory.states[member];
  if (!state.line.running()) return;
  const double* record = records.line(blockIdx.z, 0);
  const double* sums = results.line(blockIdx.z, 0);
  double* weights = all_weights.line(blockIdx.z, 0);
  const auto penalty = [&](size_t i) {
    return memory.penalties[i] == 0 ? 0 : record[memory.penalties[i] - 1];
  };
  double penalties = 0;
  for (size_t i = threadIdx.x; i < memory.weight_count; i += blockDim.x) {
    const double weight =
        i < first_solved ? weights[i] : read_out.line(blockIdx.z, 0)[i - first_solved];
    penalties += penalty(i) * weight * weight;
  }
  const double to_mean = 1 / record[kTrainingWeight];
  const double loss = sums[0] * to_mean + block_sum(penalties);
  BlockVectors vectors(memory, member, weights, state);
  double total = 0;
  vectors.each([&](size_t i) {
    const size_t place = memory.free[i];
    const double slope = sums[2 + place] * to_mean + 2 * penalty(place) * weights[place];
    vectors.line(kTrialGradient)[i] = slope / loss;
    total += slope;
  });
  state.line.tell(fabs(block_sum(total)) < INFINITY ? log(loss) : NAN, vectors);
  if (threadIdx.x == 0) memory.states[member] = state;
}

}  // namespace

size_t Searches::bytes_needed(size_t members, const SearchPlan& plan) {
  return members * (1 + line_count(plan)) * plan.free.size() * sizeof(double);
}

void Searches::start(const Stream& stream, const Architecture& shape,
                     std::span<const Member> members, const SearchPlan& plan) {
  const size_t size = plan.free.size();
  const size_t lines = line_count(plan);
  targets_ = shape.output().units;
  states_.assign(members.size(), {{plan.evaluations, plan.tolerance}});
  free_.assign(plan.free.begin(), plan.free.end());
  points_.clear();
  for (const Member& member : members) {
    for (const size_t place : free_) points_.push_back(member.weights[place]);
  }
  penalties_.assign(shape.weight_count(), 0);
  for (const PlacedLayer& layer : shape.layers()) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      std::fill_n(penalties_.data() + layer.row(unit) + 1, layer.fan_in(unit),
                  1 + (&layer == &shape.output() ? kRidge : kDecay));
    }
  }
  const auto uploaded = [&]<class T>(Buffer& buffer, const std::vector<T>& values, size_t room) {
    // A growing layer would otherwise free and allocate for each new unit.
    if (room * sizeof(T) > buffer.bytes()) buffer.reserve<T>(2 * room);
    stream.upload(buffer.data<T>(), values.data(), values.size());
    return buffer.data<T>();
  };
  double* numbers = uploaded(device_numbers_, points_, (1 + lines) * points_.size());
  memory_ = {uploaded(device_states_, states_, states_.size()),
             {numbers, 1, size, size},
             {numbers + points_.size(), lines, size, lines * size},
             uploaded(device_free_, free_, size),
             uploaded(device_penalties_, penalties_, penalties_.size()),
             shape.weight_count(),
             plan.memory};
}

void Searches::resume(const Stream& stream, size_t more) {
  for (SearchState& state : states_) state.line.resume(more);
  stream.upload(memory_.states, states_.data(), states_.size());
}

void Searches::place(const Stream& stream, const Lines& records, size_t first, size_t count) const {
  launch(stream, {memory_.points.stride, 1, count}, place_points, memory_, first,
         records.from(kRecordFields + 2 * targets_));
}

void Searches::tell(const Stream& stream, const Lines& records, size_t first, size_t count,
                    const Lines& results, const Lines& read_out, size_t first_solved) const {
  const size_t size = memory_.points.stride;
  Extent blocks = summing_blocks(1, count, size <= 64 ? 32 : size <= 256 ? 128 : 256);
  blocks.shared_doubles += memory_.pair_count;
  launch(stream, blocks, search_in_block, memory_, first, records,
         records.from(kRecordFields + 2 * targets_), results, read_out, first_solved);
}

size_t Searches::evaluations_left(size_t first, size_t count) const {
  size_t most = 0;
  for (const SearchState& state : std::span(states_).subspan(first, count))
    most = std::max(most, state.line.evaluations_left());
  return most;
}

void Searches::fetch(const Stream& stream) {
  stream.download(states_.data(), memory_.states, states_.size());
  stream.wait();
}

void Searches::finish(const Stream& stream, std::span<Member> members) {
  stream.download(points_.data(), memory_.points.data, points_.size());
  stream.wait();
  const double* next = points_.data();
  for (Member& member : members) {
    for (const size_t place : free_) member.weights[place] = *next++;
  }
}

}  // namespace growmlp::cuda
