// The features' arithmetic. The C header and the ONNX graph take the same steps, to the bit.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "growmlp/windows.hpp"

namespace growmlp {

using std::size_t;

/// Within these limits no sum leaves an int32.
inline constexpr std::int32_t kMostSample = 16383;
inline constexpr size_t kShortestWindow = 4;
inline constexpr size_t kLongestWindow = 8192;
inline constexpr size_t kMostChannels = 256;
inline constexpr size_t kMostTaps = 7;
inline constexpr int kMostGain = 14;
/// The entries of the table of cosines, and so the longest frame.
inline constexpr size_t kTurn = 64;

/// As in a model file.
inline constexpr std::array<std::string_view, 9> kFeatureKinds{
    "mean",      "least", "greatest",    "deviation",   "crossings",
    "agreement", "band",  "filter_size", "filter_share"};

/// A value as a header's input.
std::int32_t fixed_sample(const Channel& channel, double value);
std::int16_t stored_sample(const Channel& channel, std::int32_t fixed);

/// 127 times the cosine of so many 64ths of a turn.
std::int32_t cosine_entry(size_t index);
/// A band's weight on a frame's j-th difference: a Hann window times a cosine, or else a sine.
std::int32_t band_tap(const WindowFeature& band, size_t j, bool sine);
/// How many frames a band has, or how many places a filter.
size_t places_of(const WindowFeature& feature);

/// Each channel's stored samples, from a window's first on.
using WindowSamples = std::span<const std::int16_t* const>;

/// A feature, ready for many windows.
class FeatureMeter {
 public:
  explicit FeatureMeter(const WindowFeature& feature);
  std::int32_t operator()(WindowSamples window) const;

 private:
  std::int32_t band(const std::int16_t* x) const;
  std::int32_t filter(const std::int16_t* x) const;

  const WindowFeature& feature_;
  std::vector<std::int32_t> cosines_;
  std::vector<std::int32_t> sines_;
};

/// In a user's words.
std::string name_of(const WindowFeature& feature, const Windowing& windowing);
/// Roughly, on a Cortex-M0+.
double instructions_of(const WindowFeature& feature);

}  // namespace growmlp
