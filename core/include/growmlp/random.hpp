#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>

namespace growmlp {

/// A counter-based generator. A draw depends on the seed and on what it is for, never on threads,
/// on draws made for other purposes, or on the standard library's distributions.
class Random {
 public:
  constexpr explicit Random(std::uint64_t seed) : key_(mix(seed + kStep)) {}

  /// An independent stream, such as `random.fork("candidates").fork(member)`.
  constexpr Random fork(std::uint64_t index) const { return Random(key_ ^ mix(index ^ ~kStep)); }
  Random fork(std::string_view purpose) const {
    Random stream = *this;
    for (const char letter : purpose) stream = stream.fork(static_cast<unsigned char>(letter));
    return stream;
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double log_uniform(double low, double high) { return low * std::pow(high / low, uniform()); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  constexpr std::size_t below(std::size_t count) { return next() % count; }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  // The increment and finaliser of SplitMix64 (Steele, Lea and Flood, 2014; Stafford's variant 13).
  static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15;
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27U)) * 0x94D049BB133111EB;
    return x ^ (x >> 31U);
  }
  constexpr std::uint64_t next() { return mix(key_ + ++counter_ * kStep); }

  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

}  // namespace growmlp
