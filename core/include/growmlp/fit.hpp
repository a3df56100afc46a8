#pragma once

#include "growmlp/dataset.hpp"

namespace growmlp {

struct Progress {
  size_t units = 0;
  /// A rough share of the work done. A fit often ends before it reaches 1.
  double fraction = 0;
};

struct FitOptions {
  Roles roles{};
  Hardware hardware{};
  std::uint64_t seed = 0;
  /// The most hidden units. By default the fit sets a limit that suits the table.
  std::optional<size_t> max_units{};
  std::function<void(const Progress&)> on_progress{};
  WarningHandler on_warning{};
};

enum class StopReason : std::uint8_t {
  /// More units no longer helped on held-out rows.
  no_held_out_gain,
  unit_limit,
};

/// As in the command line's JSON output.
std::string_view name_of(StopReason reason);

struct FitReport {
  size_t rows = 0;
  std::string device;
  double seconds = 0;
  StopReason stop_reason = StopReason::unit_limit;
  double train_error = 0;
};

struct Fitted {
  Model model;
  FitReport report;
};

/// Grows a network for the table. The same table, options and seed give the same model on one
/// kind of processor, at any thread count.
Fitted fit(const Table& table, const FitOptions& options = {});

}  // namespace growmlp
