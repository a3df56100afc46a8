#pragma once

#include <cmath>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "growmlp/devices.hpp"
#include "growmlp/table.hpp"
#include "growmlp/windows.hpp"

namespace growmlp {

using WarningHandler = std::function<void(const std::string&)>;

/// Pulls in a column's tails: close to linear within `width` of the centre, and logarithmic beyond.
struct AsinhTransform {
  double centre = 0;
  double width = 1;

  double operator()(double value) const { return std::asinh((value - centre) / width); }
  bool operator==(const AsinhTransform&) const = default;
};

/// The few learned numbers that each level stands for, in a column that has many.
struct LevelTable {
  /// First those that have numbers of their own. The others share zeros, as a new level does.
  /// The empty one stands for a missing value, if training had any.
  std::vector<std::string> levels;
  /// Each has a value for every level of that first kind.
  std::vector<std::vector<double>> numbers;

  size_t own_levels() const { return numbers[0].size(); }
};

/// The least and the greatest that a prediction may be.
struct Bounds {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  bool operator==(const Bounds&) const = default;
};

/// A number that the network sees, or predicts. It is (value - offset) / spread, after the asinh
/// transform if it has one. With no spread, or no value, it is zero: the training rows' average.
struct Variable {
  enum class Kind : std::uint8_t {
    /// The column's value.
    number,
    /// 1 if the column holds `level`, else 0. It has no value if the level is new.
    level,
    /// 1 if the column's cell is missing, else 0.
    missing,
    /// What `table` gives the column's level, with no scaling.
    looked_up,
  };

  /// Of its column, which may give several variables.
  std::string name;
  double offset = 0;
  double spread = 1;

  // For inputs only.
  /// Saved as "taming".
  std::optional<AsinhTransform> asinh{};
  Kind kind = Kind::number;
  std::string level{};
  /// The second of a column's two levels, which needs no variable of its own.
  std::optional<std::string> other_level{};
  /// The least and the greatest number in training.
  std::optional<std::pair<double, double>> range{};
  /// For a number: a learned curve that follows the scaling. It is 0 at 0, so a missing value gives
  /// zero with a curve as without. A column may give several numbers, each with its own curve.
  std::optional<Curve> curve{};
  /// 1 or -1 if an output never falls, or never rises, as the column rises: one for all the
  /// outputs, or one for each. It records what the network's signs ensure, so that an export's
  /// rounding keeps them.
  std::vector<int> directions{};
  /// For `looked_up`: its column's table, and which of the table's numbers it is.
  std::shared_ptr<const LevelTable> table{};
  size_t entry = 0;

  /// For a regression's target: its predictions are clipped to these.
  Bounds bounds{};

  bool has_direction() const { return !directions.empty(); }
  int direction(size_t output) const {
    return directions.empty() ? 0 : directions[directions.size() == 1 ? 0 : output];
  }
  bool reads_labels() const { return kind == Kind::level || kind == Kind::looked_up; }
  double scaled(double value) const {
    const double plain = spread == 0 ? 0 : ((asinh ? (*asinh)(value) : value) - offset) / spread;
    return curve ? (*curve)(plain) : plain;
  }
  bool operator==(const Variable&) const = default;
};

/// Of a date such as 01/02/2024.
enum class DateOrder : std::uint8_t { day_first, month_first };

/// A number that is derived from a column of dates or times. Inputs read it as a column of its own.
struct DateField {
  enum class Part : std::uint8_t {
    /// From 0 to 24.
    hour,
    /// From 1 for Monday to 7.
    weekday,
    /// From 1 to 366.
    day_of_year,
    /// Days since `origin`, in UTC. Later rows lie beyond its training range.
    elapsed,
    /// Days since the same row's date in the column `since`, such as an age.
    gap,
  };

  std::string name;
  std::string column;
  Part part = Part::hour;
  /// For a table whose cells do not show it.
  std::optional<DateOrder> order{};
  /// The clocks of training, in hours ahead of UTC, with the commonest first. A time at any other
  /// offset is converted to the first, unless it is one hour from one of them: daylight saving.
  /// If empty, every clock is kept.
  std::vector<double> utc_offsets{};
  /// For `elapsed`: a day near the training rows, counted from 1970. It keeps the field small
  /// enough for float32.
  double origin = 0;
  /// For `gap`.
  std::string since{};

  bool operator==(const DateField&) const = default;
};

/// A number such as -9999 that stands for a missing value in one column.
struct ColumnMark {
  std::string column;
  double value = 0;

  bool operator==(const ColumnMark&) const = default;
};

/// What followed a column's numbers in training, such as "kW". Durations in seconds have "h:mm:ss".
struct ColumnUnit {
  std::string column;
  std::string unit;

  bool operator==(const ColumnUnit&) const = default;
};

/// How a table's columns become a network's inputs and targets.
struct Schema {
  Task task = Task::regress;
  std::vector<Variable> inputs;
  /// For classes, the one column of labels.
  std::vector<Variable> targets;
  std::vector<std::string> classes;
  /// All the training table's, in order. They place the columns of a table that has no names.
  std::vector<std::string> columns{};
  /// If pruning left some input columns with no weight: all that the fit had. A table with no names
  /// may still hold them. Otherwise empty.
  std::vector<std::string> offered_columns{};
  /// For regression. Under Loss::relative the targets' offsets and spreads are those of their
  /// logarithms, which the network predicts, and errors are those of the logarithms too.
  Loss loss = Loss::squared;
  /// A column that multiplies every prediction. Its offset and spread are its training average, at
  /// which the network predicts. It is also the last of a model's inputs, with no weights.
  std::optional<Variable> exposure{};
  /// Cells that are missing values, beside the usual marks.
  std::vector<std::string> missing_marks{};
  std::vector<DateField> date_fields{};
  /// The marks that the fit found by itself.
  std::vector<ColumnMark> column_marks{};
  /// If set, a table holds raw samples. The inputs are features of its windows, and every result is
  /// for a window and not for a row.
  std::optional<Windowing> windowing{};
  std::vector<ColumnUnit> units{};

  /// The names of the columns that prediction needs, in order. A date's fields have their own.
  std::vector<std::string> input_columns() const;
  std::vector<std::string> target_columns() const;

  /// Two classes share one output, which is positive for the second.
  size_t outputs() const;
  /// Every height of the inputs' curves, and every knot. Successive curves of one column that have
  /// the same knots hold them once.
  size_t curve_parameters() const;
  /// Every number that an input can look up.
  size_t level_parameters() const;
  bool operator==(const Schema&) const = default;
};

/// How far one output of a regression is off on new rows: a noise level that depends on the row,
/// and the quantiles of the errors over it.
struct Residuals {
  /// Adds to the level's logarithm, by one of the network's inputs or, after those, by its output.
  struct Stump {
    size_t signal = 0;
    double threshold = 0;
    double below = 0;
    double above = 0;
  };
  std::vector<Stump> stumps;
  /// Of n rising numbers, the k-th is exceeded with a chance of at most 1 - k / (n + 1).
  std::vector<double> quantiles;
  /// How fast the level grows with a row's distance from the training rows.
  double widening = 0;
  /// Up to this answer a target is often zero. Intervals then start there, and only errors upwards
  /// count.
  double often_zero = 0;
};

/// In training, the sum of these columns' curves was within `tolerance` of zero.
struct Relation {
  std::vector<std::pair<std::string, Curve>> terms;
  double tolerance = 0;
};

/// A point of the curve of size against error.
struct CurvePoint {
  std::vector<size_t> hidden;
  size_t parameters = 0;
  /// On held-out rows.
  double error = 0;

  struct Kept {
    /// They may differ from the model's, in their columns and their curves.
    std::vector<Variable> inputs;
    Network network;
  };
  /// Only for the points that are smaller than the model.
  std::optional<Kept> kept{};
  /// Of the network that it keeps.
  std::vector<Residuals> residuals{};
};

/// The weights and biases that exist, the knots and heights of the inputs' curves, and the levels'
/// numbers, unless the network is a constant.
size_t parameters_of(const Schema& schema, const Architecture& shape);

/// The held-out loss that a column is worth: how far it rises when the column is shuffled.
struct Importance {
  std::string column;
  double loss = 0;
};

struct Model {
  Schema schema;
  Network network;
  /// Class probabilities are the softmax of this times the outputs. Saved as "sharpness".
  double inverse_temperature = 1;
  /// A classifier's discriminant axes: each a bias, and weights on what the output layer reads.
  std::vector<std::vector<double>> axes{};
  /// The networks that the default method tried, by size.
  std::vector<CurvePoint> curve{};
  /// From the default method, for growmlp/explain.hpp. A regression has residuals for each target.
  std::vector<Residuals> residuals{};
  std::vector<Relation> relations{};
  std::vector<Importance> importances{};
  /// For two classes: the second is predicted where its probability is above this.
  double threshold = 0.5;

  size_t parameters() const { return parameters_of(schema, network.shape); }
};

/// The network of the model's curve that has the least error within a number of parameters, or the
/// model itself if it is within that.
Model smaller_model(const Model& model, size_t max_parameters);

struct Predictions {
  /// Rows x targets in their own units, or rows x classes of probabilities.
  std::vector<double> values;
  /// Each row's most probable class, or for two the one that the threshold picks. Empty for
  /// regression.
  std::vector<size_t> classes;
};

/// Finds the model's inputs by name; other columns do not matter. It warns of missing values and
/// levels that training did not meet, and of numbers far outside the training range.
Predictions predict(const Model& model, const Table& table, const Hardware& hardware = {},
                    const WarningHandler& warn = {});

/// Rows x units: the states of a hidden layer, counted from 0.
std::vector<double> hidden_states(const Model& model, const Table& table, size_t layer,
                                  const Hardware& hardware = {});
/// Rows x axes: where each row lies on the discriminant axes.
std::vector<double> discriminant_coordinates(const Model& model, const Table& table,
                                             const Hardware& hardware = {});

struct Score {
  /// Those that have a target.
  size_t rows = 0;
  /// The misclassification rate, or the root mean squared error over all targets in their units.
  double error = 0;
  /// For regression, each target's. NaN for a constant one.
  std::vector<double> r_squared{};
  /// For the rows of known classes: counts by true class and then predicted class, and the mean of
  /// minus the logarithm of the true class's probability.
  std::vector<std::vector<size_t>> confusion{};
  double log_loss = 0;
  /// For regression, each target's.
  std::vector<double> errors{};
  /// For two classes that both occur: the area under the ROC curve.
  std::optional<double> auc{};
  /// For a regression's loss that is not the squared one: its mean, in the targets' units.
  std::optional<double> loss{};
};

Score score(const Model& model, const Table& table, const Hardware& hardware = {},
            const WarningHandler& warn = {});

/// Replaces the file in one step, so that a failure leaves an earlier one whole.
void save_model(const Model& model, const std::filesystem::path& path);
/// Throws InputError, with the place and the reason, if the file is damaged or too new.
Model load_model(const std::filesystem::path& path);

}  // namespace growmlp
