#pragma once

#include "growmlp/cluster.hpp"
#include "growmlp/dataset.hpp"
#include "growmlp/error.hpp"
#include "growmlp/methods.hpp"
#include "growmlp/version.hpp"

namespace growmlp {

struct Progress {
  size_t units = 0;
  /// A rough share of the work done. A fit often ends before it reaches 1.
  double fraction = 0;
  /// How many are being trained on.
  size_t rows = 0;
  /// The least held-out error so far, if the method measures one.
  std::optional<double> error{};
};

struct FitOptions {
  Roles roles{};
  Method method{};
  Hardware hardware{};
  std::uint64_t seed = 0;
  /// The most hidden units: in all, or for DI in each layer. Each method has a default.
  std::optional<size_t> max_units{};
  /// Of quasi-Newton searches. By default mixed for AutomaticMethod, and float64 for the papers'
  /// ones.
  std::optional<Precision> precision{};
  std::function<void(const Progress&)> on_progress{};
  WarningHandler on_warning{};

  /// Told the columns and classes before training starts. It may throw, to refuse them.
  std::function<void(const Schema&)> on_schema{};
  /// Asked on the calling thread before each operation of the back end. Once it is true, `fit`
  /// throws Cancelled. To cancel from another thread, have it read an atomic or a std::stop_token.
  std::function<bool()> cancelled{};
  /// A back end of your own, in place of `hardware.device`. It must outlive the call.
  const Backend* backend = nullptr;
  /// Processes to share the work with. Each must call `fit` with the same table and options, and
  /// each gets the same model. If one cancels, all do.
  Cluster* cluster = nullptr;
  /// Also repeat the whole fit on this many folds, for `FitReport::cross_validated`.
  std::optional<size_t> cv{};
  /// The rows are raw samples: learn from features of their windows.
  std::optional<WindowCuts> window{};
};

enum class StopReason : std::uint8_t {
  /// More units no longer helped on held-out rows.
  no_held_out_gain,
  no_training_gain,
  /// The criterion or the error reached its goal, or a classifier has every training row right.
  goal_reached,
  unit_limit,
  layer_limit,
  /// Back-propagation used its epochs, or converged.
  training_ended,
  parameter_limit,
  time_limit,
  interrupted,
};

/// As in the command line's JSON output.
std::string_view name_of(StopReason reason);

/// The best lineage of an IroMethod after a unit was added or removed, whether or not it was kept.
struct GrowthStep {
  bool pruning = false;
  /// Counted from 1.
  size_t layer = 0;
  size_t units = 0;
  size_t parameters = 0;
  double criterion = 0;
  /// The criterion of a perfect fit, less the held-out loss of the training rows' read-out.
  std::optional<double> held_out_criterion{};
  /// The paper's validation figure: the criterion of the held-out rows, with their own read-out.
  std::optional<double> recomputed_criterion{};
};

/// Which rows the default fit holds out together.
enum class Validation : std::uint8_t { random, later_rows, blocks, groups, given };

/// As in the command line's JSON output.
std::string_view name_of(Validation validation);

/// From held-out rows, weighted as in training. They also chose the network, so they flatter it a
/// little.
struct Estimates {
  double error = 0;
  /// NaN after a recalibration, which fits none.
  double linear_error = 0;
  std::optional<double> log_loss{};
  /// Of the ensemble that the network learned from.
  std::optional<double> teacher_error{};
  Validation validation = Validation::random;
  /// Why the rows were held out in that way, such as "the rows come in runs that are alike".
  std::string validation_reason{};
  /// What a validation at random would have promised, where the rows depend on each other.
  std::optional<double> shuffled_error{};
  /// The best constant's.
  double baseline_error = NAN;
  /// For regression, each target's.
  std::vector<double> errors{};
  /// For a regression's loss that is not the squared one: the model's, and the constant's.
  std::optional<double> loss{};
  std::optional<double> baseline_loss{};
  /// For two classes.
  std::optional<double> auc{};
  /// For imbalanced classes, the share of each that is found. NaN if none of it was held out.
  std::vector<double> recalls{};
};

/// From rows that had no part in any choice.
struct CrossValidated {
  /// The mean of the folds' errors, and their standard deviation.
  double error = 0;
  double spread = 0;
};

struct FitReport {
  size_t rows = 0;
  std::string device;
  double seconds = 0;
  StopReason stop_reason = StopReason::unit_limit;
  double train_error = 0;
  std::vector<GrowthStep> history;
  /// For AutomaticMethod.
  std::optional<Estimates> estimates;
  /// In place of `estimates`, with a teacher of the user's own, which may have seen every row: the
  /// error against the teacher's answers, on synthetic rows that the network has not seen.
  std::optional<double> teacher_gap{};
  std::optional<CrossValidated> cross_validated{};
};

struct Fitted {
  Model model;
  FitReport report;
};

/// Grows a network for the table. The same table, options and seed give the same model on one
/// kind of processor, at any thread count.
Fitted fit(const Table& table, const FitOptions& options = {});

}  // namespace growmlp
