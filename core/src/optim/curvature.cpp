#include "optim/curvature.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "engine/line_search.hpp"

namespace growmlp {
namespace {

template <class T>
auto view(T* values, size_t size) {
  using Column = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Column, Column>>(
      values, static_cast<Eigen::Index>(size));
}

/// BFGS's vectors. The matrix still lacks the update us' + su' of the late pair.
enum Slot : size_t { kLateU, kLateS, kNewS, kNewY, kHy, kHq, kSlots };

}  // namespace

Curvature::Curvature(size_t size, size_t memory)
    : size_(size),
      memory_(memory),
      history_(memory == 0 ? 0 : (2 * memory + 1) * size + memory),
      triangle_(memory == 0 ? size * (size + 1) / 2 : 0),
      vectors_(memory == 0 ? kSlots * size : 0) {}

void Curvature::learn(std::span<const double> step, std::span<const double> change) {
  // `apply` walks the pairs backwards, which the processor does not foresee.
  constexpr size_t kLine = 16;
  for (size_t i = 0; i < std::min<size_t>(history_.size(), 256 * kLine); i += kLine)
    __builtin_prefetch(&history_[i]);
  const auto s = view(step.data(), size_);
  const auto y = view(change.data(), size_);
  const double sy = s.dot(y);
  const double yy = y.squaredNorm();
  if (!(sy > kLeastPairCosine * std::sqrt(yy * s.squaredNorm()))) return;
  scale_ = sy / yy;
  if (memory_ > 0) {
    float* pair = &history_[2 * (pairs_++ % memory_) * size_];
    const double factor = 1 / std::sqrt(sy);
    for (size_t i = 0; i < size_; ++i) pair[i] = static_cast<float>(step[i] * factor);
    for (size_t i = 0; i < size_; ++i) pair[size_ + i] = static_cast<float>(change[i] * factor);
    return;
  }
  if (pairs_++ == 0) {
    std::ranges::fill(triangle_, 0.0);
    std::ranges::fill(vectors_, 0.0);
    for (size_t i = 0; i < size_; ++i) triangle_[i * (i + 3) / 2] = scale_;
  }
  view(&vectors_[kNewS * size_], size_) = s;
  view(&vectors_[kNewY * size_], size_) = y;
  new_sy_ = sy;
}

void Curvature::apply(std::span<double> vector) {
  if (!empty()) memory_ > 0 ? apply_pairs(vector) : apply_matrix(vector);
}

void Curvature::apply_pairs(std::span<double> vector) {
  const auto line = [&](size_t index) { return view(&history_[index * size_], size_); };
  auto q = line(2 * memory_);
  float* shares = q.data() + size_;
  std::ranges::copy(vector, q.data());
  const size_t count = std::min(pairs_, memory_);
  size_t slot = pairs_ % memory_;
  for (size_t i = 0; i < count; ++i) {
    slot = (slot == 0 ? memory_ : slot) - 1;
    shares[slot] = line(2 * slot).dot(q);
    q -= shares[slot] * line(2 * slot + 1);
  }
  q *= static_cast<float>(scale_);
  for (size_t i = 0; i < count; ++i) {
    q += (shares[slot] - line(2 * slot + 1).dot(q)) * line(2 * slot);
    slot = slot + 1 == memory_ ? 0 : slot + 1;
  }
  std::copy_n(q.data(), size_, vector.begin());
}

void Curvature::apply_matrix(std::span<double> vector) {
  const auto slot = [&](Slot which) { return view(&vectors_[which * size_], size_); };
  const double* q = vector.data();
  const double* u = slot(kLateU).data();
  const double* s = slot(kLateS).data();
  const double* y = slot(kNewY).data();
  double* Hy = slot(kHy).data();
  double* Hq = slot(kHq).data();
  double* row = triangle_.data();
  for (size_t i = 0; i < size_; row += ++i) {
    const double ui = u[i];
    const double si = s[i];
    const double yi = y[i];
    const double qi = q[i];
    double with_y = 0;
    double with_q = 0;
#pragma omp simd reduction(+ : with_y, with_q) simdlen(4)
    for (size_t j = 0; j < i; ++j) {
      const double h = row[j] += ui * s[j] + si * u[j];
      with_y += h * y[j];
      with_q += h * q[j];
      Hy[j] += h * yi;
      Hq[j] += h * qi;
    }
    row[i] += 2 * ui * si;
    Hy[i] = with_y + row[i] * yi;
    Hq[i] = with_q + row[i] * qi;
  }

  auto result = view(vector.data(), size_);
  auto late_u = slot(kLateU);
  auto late_s = slot(kLateS);
  late_s = slot(kNewS);
  if (new_sy_ > 0) {
    late_u = ((1 + slot(kHy).dot(slot(kNewY)) / new_sy_) / 2 * late_s - slot(kHy)) / new_sy_;
  } else {
    late_u.setZero();
  }
  new_sy_ = 0;
  result = slot(kHq) + late_u * late_s.dot(result) + late_s * late_u.dot(result);
}

}  // namespace growmlp
