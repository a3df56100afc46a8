// From a table of samples to a table of windows.
#pragma once

#include "growmlp/model.hpp"
#include "windows/features.hpp"

namespace growmlp {

/// The column of a table of windows that has each one's first row among the samples, from 0.
inline constexpr const char* kFirstRow = "first_row";

/// Rows that follow each other in one recording.
struct Stretch {
  size_t first = 0;
  size_t count = 0;
};

/// The runs of equal cells.
std::vector<Stretch> runs_in(const Table& table, std::span<const size_t> columns);
/// The runs of one recording in one file.
std::vector<Stretch> stretches_in(const Table& samples, const WindowCuts& cuts);
/// Each window's first row. A rest that is too short is left out.
std::vector<size_t> window_starts(std::span<const Stretch> stretches, size_t length, size_t step);

/// The channels in two bytes a sample. Windows are only ever views of these.
class StoredSamples {
 public:
  /// A missing sample repeats the one before it in its stretch.
  StoredSamples(const Table& samples, std::span<const Channel> channels,
                std::span<const Stretch> stretches, const WarningHandler& warn);

  /// A row for each feature, of its value in each window.
  std::vector<std::vector<std::int16_t>> measure(std::span<const WindowFeature> features,
                                                 std::span<const size_t> starts,
                                                 size_t threads) const;

 private:
  std::vector<std::vector<std::int16_t>> channels_;
};

/// Adds a column of the samples to a table of windows: each window's commonest label, or its mean.
/// It is missing if no label fills `least_share` of the window's labelled rows.
void add_labels(Table& windows, const Table& samples, size_t column, std::span<const size_t> starts,
                size_t length, double least_share = 0);
void add_means(Table& windows, const Table& samples, size_t column, std::span<const size_t> starts,
               size_t length);
void add_features(Table& windows, std::span<const WindowFeature> features,
                  const std::vector<std::vector<std::int16_t>>& values);

/// The windows that a model predicts for: their features and first rows, and any targets.
Table windows_of(const Schema& schema, const Table& samples, const WarningHandler& warn);

}  // namespace growmlp
