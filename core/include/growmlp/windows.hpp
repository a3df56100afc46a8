// How a model turns raw samples into its inputs. docs/signals.md has the formulas.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace growmlp {

/// A column of samples. Each is rounded to a whole number of 2^-input_shift, and is kept as its
/// distance from `centre` times 2^gain, in 15 bits.
struct Channel {
  std::string name;
  int input_shift = 0;
  std::int32_t centre = 0;
  int gain = 0;

  bool operator==(const Channel&) const = default;
};

/// A whole number that a stretch of a window gives. Inputs read it as a column of its own.
struct WindowFeature {
  enum class Kind : std::uint8_t {
    mean,
    least,
    greatest,
    deviation,
    crossings,
    agreement,
    band,
    filter_size,
    filter_share,
  };

  Kind kind = Kind::mean;
  std::size_t channel = 0;
  /// Its samples, within the window.
  std::size_t first = 0;
  std::size_t count = 0;
  /// For `agreement`.
  std::size_t other_channel = 0;
  /// A band has so many cycles in a frame of so many differences.
  std::size_t cycles = 0;
  std::size_t frame = 0;
  /// For a filter, each from -1 to 2.
  std::vector<int> taps{};
  /// Between the samples of a frame, or of a filter.
  std::size_t stride = 1;
  std::string name{};

  bool operator==(const WindowFeature&) const = default;
};

/// Where the training windows lay, by the first few features.
struct KnownWindows {
  /// One for each of those features.
  std::vector<std::int32_t> centres{};
  std::vector<std::int32_t> scales{};
  /// The ways in which windows of one class vary most, and which therefore count for less.
  std::vector<std::vector<std::int32_t>> directions{};
  /// One for each class.
  std::vector<std::vector<std::int32_t>> prototypes{};
  std::vector<std::int32_t> radii{};

  bool operator==(const KnownWindows&) const = default;
};

/// Which rows make a window.
struct WindowCuts {
  std::size_t length = 0;
  /// From one window's first row to the next's. By default, windows overlap only in training.
  std::optional<std::size_t> step{};
  /// A column that names the recordings. No window crosses from one to another.
  std::optional<std::string> recording{};

  bool operator==(const WindowCuts&) const = default;
};

struct Windowing : WindowCuts {
  std::vector<Channel> channels{};
  std::vector<WindowFeature> features{};
  KnownWindows known{};

  bool operator==(const Windowing&) const = default;
};

}  // namespace growmlp
