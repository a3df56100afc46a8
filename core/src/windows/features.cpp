#include "windows/features.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace growmlp {
namespace {

/// Rounded down.
std::int32_t mean_of(std::span<const std::int16_t> x) {
  constexpr std::int32_t kLift = kMostSample + 1;
  const auto count = static_cast<std::int32_t>(x.size());
  return std::accumulate(x.begin(), x.end(), count * kLift) / count - kLift;
}

/// 256 times the logarithm to base 2, in a straight line through each octave.
std::int32_t octaves_of(std::uint32_t value) {
  const auto octave = static_cast<int>(std::bit_width(value)) - 1;
  return (octave - 1) * 256 + static_cast<std::int32_t>((std::uint64_t{value} << 8U) >> octave);
}

}  // namespace

std::int32_t fixed_sample(const Channel& channel, double value) {
  return static_cast<std::int32_t>(std::nearbyint(
      std::clamp<double>(std::ldexp(value, channel.input_shift), -INT32_MAX, INT32_MAX)));
}

std::int16_t stored_sample(const Channel& channel, std::int32_t fixed) {
  const std::int64_t distance = std::abs(std::int64_t{fixed} - channel.centre);
  const std::int64_t size = std::min<std::int64_t>(
      channel.gain < 0 ? distance >> -channel.gain : distance << channel.gain, kMostSample);
  return static_cast<std::int16_t>(fixed < channel.centre ? -size : size);
}

std::int32_t cosine_entry(size_t index) {
  const double turns = static_cast<double>(index % kTurn) / kTurn;
  return static_cast<std::int32_t>(std::lround(127 * std::cos(2 * std::numbers::pi * turns)));
}

std::int32_t band_tap(const WindowFeature& band, size_t j, bool sine) {
  const size_t angle = j * (kTurn / band.frame);
  return (127 - cosine_entry(angle)) * cosine_entry(angle * band.cycles + (sine ? kTurn / 4 : 0)) >>
         8;
}

size_t places_of(const WindowFeature& feature) {
  const size_t steps = (feature.count - 1) / feature.stride;
  if (feature.kind == WindowFeature::Kind::band)
    return steps < feature.frame ? 0 : steps / (feature.frame / 2) - 1;
  return steps + 1 < feature.taps.size()
             ? 0
             : feature.count - feature.stride * (feature.taps.size() - 1);
}

FeatureMeter::FeatureMeter(const WindowFeature& feature) : feature_(feature) {
  for (size_t j = 0; j < feature.frame; ++j) {
    cosines_.push_back(band_tap(feature, j, false));
    sines_.push_back(band_tap(feature, j, true));
  }
}

std::int32_t FeatureMeter::band(const std::int16_t* x) const {
  const size_t stride = feature_.stride;
  auto total = static_cast<std::uint32_t>(feature_.count);
  for (size_t left = places_of(feature_); left > 0; --left, x += feature_.frame / 2 * stride) {
    std::int32_t real = 0;
    std::int32_t imaginary = 0;
    for (size_t j = 0; j < feature_.frame; ++j) {
      const std::int32_t rise = x[(j + 1) * stride] - x[j * stride];
      real += rise * cosines_[j];
      imaginary += rise * sines_[j];
    }
    // Twice the magnitude, to within 6%.
    total +=
        (std::abs(real) + std::abs(imaginary) + std::max(std::abs(real), std::abs(imaginary))) >> 7;
  }
  return octaves_of(total);
}

std::int32_t FeatureMeter::filter(const std::int16_t* x) const {
  auto sizes = static_cast<std::uint32_t>(feature_.count);
  std::int32_t positive = 0;
  for (const std::int16_t* end = x + places_of(feature_); x != end; ++x) {
    std::int32_t sum = 0;
    for (size_t j = 0; j < feature_.taps.size(); ++j)
      sum += feature_.taps[j] * x[j * feature_.stride];
    sizes += std::abs(sum);
    positive += sum > 0 ? 1 : 0;
  }
  return feature_.kind == WindowFeature::Kind::filter_size ? octaves_of(sizes) : positive;
}

std::int32_t FeatureMeter::operator()(WindowSamples window) const {
  using enum WindowFeature::Kind;
  const std::span x(window[feature_.channel] + feature_.first, feature_.count);
  switch (feature_.kind) {
    case mean: return mean_of(x);
    case least: return std::ranges::min(x);
    case greatest: return std::ranges::max(x);
    case WindowFeature::Kind::band: return this->band(x.data());
    case filter_size:
    case filter_share: return filter(x.data());
    case deviation:
    case crossings:
    case agreement: break;
  }
  const std::int32_t middle = mean_of(x);
  std::int32_t sum = 0;
  if (feature_.kind == deviation) {
    for (const std::int16_t sample : x) sum += std::abs(sample - middle);
    return octaves_of(sum + x.size());
  }
  if (feature_.kind == crossings) {
    for (size_t t = 1; t < x.size(); ++t) sum += (x[t] > middle) != (x[t - 1] > middle) ? 1 : 0;
    return sum;
  }
  const std::span y(window[feature_.other_channel] + feature_.first, feature_.count);
  const std::int32_t other = mean_of(y);
  for (size_t t = 0; t < x.size(); ++t) sum += (x[t] > middle) == (y[t] > other) ? 1 : 0;
  return sum;
}

std::string name_of(const WindowFeature& feature, const Windowing& windowing) {
  const std::string& channel = windowing.channels[feature.channel].name;
  const std::string filtered =
      fmt::format("{} through the filter [{}]{}", channel, fmt::join(feature.taps, " "),
                  feature.stride > 1 ? fmt::format(" at gaps of {}", feature.stride) : "");
  const std::array names{
      "mean of " + channel,
      "least " + channel,
      "greatest " + channel,
      "spread of " + channel,
      "crossings of " + channel,
      fmt::format("agreement of {} with {}", channel,
                  windowing.channels[feature.other_channel].name),
      fmt::format("amplitude of {} at {} cycle{} in {} samples{}", channel, feature.cycles,
                  feature.cycles == 1 ? "" : "s", feature.frame * feature.stride,
                  feature.stride > 1 ? fmt::format(" at gaps of {}", feature.stride) : ""),
      "amplitude of " + filtered,
      "positive share of " + filtered};
  const std::string& name = names.at(static_cast<size_t>(feature.kind));
  if (feature.count == windowing.length) return name;
  return fmt::format("{} (samples {} to {})", name, feature.first,
                     feature.first + feature.count - 1);
}

double instructions_of(const WindowFeature& feature) {
  constexpr size_t kCall = 200;
  constexpr std::array<size_t, 6> kPerSample{6, 8, 8, 16, 20, 32};
  const auto kind = static_cast<size_t>(feature.kind);
  return static_cast<double>(
      kCall + (kind < kPerSample.size()
                   ? kPerSample.at(kind) * feature.count
                   : places_of(feature) * (40 * feature.frame + 12 * feature.taps.size() + 15)));
}

}  // namespace growmlp
