// The ways to build a network. docs/methods.md explains them.
#pragma once

#include <map>
#include <variant>

#include "growmlp/model.hpp"
#include "growmlp/training.hpp"

namespace growmlp {

/// How much the default method searches.
enum class Effort : std::uint8_t { quick, normal, thorough };

/// What an export computes in. The integer types are those of the weights.
enum class NumberType : std::uint8_t { float32, float64, int16, int8 };

/// Answers for a table of input columns, laid out as Predictions::values: rows x targets in their
/// own units, or rows x classes of probabilities, in the order of `infer_schema`'s classes.
using Teacher = std::function<std::vector<double>(const Table&)>;

/// How the probability is chosen above which the second of two classes is predicted.
enum class ThresholdRule : std::uint8_t {
  /// The greatest F1 of the rarer class, on held-out rows.
  f1,
  /// The greatest mean of the two recalls.
  balanced,
};

/// What the user knows of one of several targets.
struct TargetKnowledge {
  Bounds bounds{};
  std::vector<std::string> increasing{};
  std::vector<std::string> decreasing{};
};

/// Races many networks on held-out rows, and distils the best into one small network.
struct AutomaticMethod {
  std::optional<size_t> max_parameters{};
  /// Keep only this many input columns, the most useful.
  std::optional<size_t> max_inputs{};
  /// Return the best network so far after about this long. Results then depend on the machine.
  std::optional<double> max_seconds{};
  /// Asked often. Once true, the fit returns the best network so far.
  std::function<bool()> interrupted{};

  /// A column of row weights.
  std::optional<std::string> weights{};
  /// Give each class the same total weight.
  bool balanced = false;
  /// A column whose equal values, such as a patient's rows, are never split by validation.
  std::optional<std::string> groups{};
  /// Rows to validate on, in place of folds. They are never trained on.
  std::optional<Table> validation{};

  /// Keeps the networks trained so far. If the file exists, the fit resumes from it.
  std::optional<std::filesystem::path> checkpoint{};

  Effort effort = Effort::normal;
  /// Keep the smallest network whose held-out error is at most this.
  std::optional<double> max_error{};
  /// Of every hidden unit. By default, the fit chooses.
  std::optional<Activation> activation{};
  /// Learn to imitate this, and not the table's targets.
  std::optional<std::variant<Teacher, Model>> teacher{};
  /// The most `flash_bytes` of the model's C header, in `flash_type`.
  std::optional<size_t> max_flash{};
  NumberType flash_type = NumberType::int16;

  /// Hold out later rows, and not random ones: by this column, or by the table's order if "rows".
  std::optional<std::string> order{};
  /// Columns of numbers with which no target, or the second of two classes, may ever fall or rise.
  std::vector<std::string> increasing{};
  std::vector<std::string> decreasing{};
  Bounds bounds{};
  /// By default the target decides: counts and mostly-zero amounts get losses of their own.
  std::optional<Loss> loss{};
  /// Recalibrate this model on the table, and search for no other.
  std::optional<Model> from{};
  /// The rows are independent: hold them out at random, whatever their order or likeness.
  bool shuffle = false;
  /// A column such as the time at risk. The prediction is a rate times it.
  std::optional<std::string> exposure{};
  std::optional<std::variant<double, ThresholdRule>> threshold{};
  /// By the targets' names. It adds to the bounds and the directions that all have.
  std::map<std::string, TargetKnowledge> by_target{};
};

/// Lengellé and Denœux's growth, by the criterion of the internal representation. The defaults are
/// the paper's: one random unit at a time, BFGS on the whole layer, and no decay.
struct IroMethod {
  enum class Start : std::uint8_t { random, discriminant };
  enum class Update : std::uint8_t { whole_layer, new_unit, each_unit };
  /// See growmlp/criterion.hpp.
  enum class Criterion : std::uint8_t { j1, j2, j3, wilks };
  enum class StopOn : std::uint8_t { training, validation };
  enum class ReadOut : std::uint8_t {
    /// Least squares against a 0/1 code, which is where least mean squares converges.
    least_squares,
    /// The class whose mean is nearest on the discriminant axes.
    nearest_mean,
  };

  Activation activation = Activation::tanh;
  bool cascade = false;
  bool shortcuts = false;
  size_t max_layers = 1;
  /// The most units in one layer.
  std::optional<size_t> layer_units{};

  Start start = Start::random;
  /// For the random start.
  size_t start_units = 2;
  Candidates candidates{.count = 1};
  /// How many of the best candidates are trained side by side, before one is kept.
  size_t rivals = 1;
  /// Growths that never exchange anything. The best one is returned.
  size_t lineages = 1;

  Update update = Update::whole_layer;
  /// For each_unit: how often every unit has its turn.
  size_t sweeps = 3;
  Optimiser optimiser = Optimiser::bfgs;
  /// For the evolutionary searches.
  size_t population = 16;
  /// Each lineage's budget after a unit is added or removed, whatever the update.
  size_t evaluations = 1000;
  /// Both the ridge and the decay.
  double decay = 0;
  /// The paper's control: train the output weights too, on the plain squared error.
  bool free_outputs = false;

  /// On the training rows, a classifier also stops once it has them all right.
  StopOn stop_on = StopOn::training;
  double validation_share = 0.25;
  /// A layer is finished once `patience` units together raise the criterion by less than this.
  double min_gain = 1e-3;
  size_t patience = 5;
  /// Stop once the criterion is this high.
  std::optional<double> goal{};

  /// Drop units while each costs less than `prune_tolerance`, or while a goal that was met holds.
  bool prune = false;
  double prune_tolerance = 1e-3;
  /// How many of the cheapest removals are retrained side by side.
  size_t prune_trials = 3;

  /// For classes.
  ReadOut read_out = ReadOut::least_squares;

  /// What training maximises. Screening, goals and stopping stay in the terms of the first.
  Criterion criterion = Criterion::j1;
  /// If set, in place of those.
  LayerCriterion own_criterion{};
  /// After growth and `prune`, drop single hidden weights by the same rule.
  bool prune_weights = false;
  /// Draw new units as was usual at the time: uniformly within plus or minus this, on the inputs in
  /// their own units.
  std::optional<double> initial_range{};
};

/// Full-batch gradient descent with momentum, on the mean of half the squared error.
struct Descent {
  size_t epochs = 5000;
  double rate = 0.1;
  double momentum = 0.9;
};

/// Moody and Antsaklis's dependence identification.
struct DiMethod {
  enum class Blocks : std::uint8_t { random, file_order, nearest };
  enum class Solver : std::uint8_t { factorisation, least_mean_squares };

  /// Any but tanh is not inverted, and has a linear read-out.
  Activation activation = Activation::tanh;
  /// Hidden layers: the paper's h_max less one.
  size_t max_layers = 1;
  /// No further layer is built once the sum of squared errors is this low.
  double error_goal = 1e-9;
  /// A block's units cover a pattern if they match its targets this closely.
  double tolerance = 0.05;
  /// Whether that is measured after the activation, and not before.
  bool tolerance_after = false;
  /// Refit each block's units on all the patterns that they cover.
  bool recompute = false;
  Blocks blocks = Blocks::random;
  Solver solver = Solver::factorisation;
  /// Map regression targets to [-0.8, 0.8]. Without this they must lie within (-1, 1).
  bool scale_targets = true;
  bool linear_output = false;
  /// The read-out's ridge. By default it is chosen by leave-one-out error.
  std::optional<double> ridge{};
  /// If above zero, this share of the rows is held out to choose the depth.
  double validation_share = 0;

  /// Blocks solved at once, of which the one that covers most is kept.
  size_t candidates = 1;
  /// Eliminate units of the last hidden layer down to this many.
  std::optional<size_t> keep_units{};
  /// Direct links: the read-out sees the inputs too.
  bool shortcuts = false;
  /// Finish with back-propagation.
  std::optional<Descent> finish{};
};

/// Trains a fixed architecture.
struct BackpropMethod {
  /// Start from this model, with its scaling and classes, and not from random weights.
  std::optional<Model> from{};
  std::vector<size_t> hidden{8};
  Activation activation = Activation::tanh;
  /// Random weights are uniform within plus or minus this.
  double initial_range = 0.5;
  /// With BFGS or L-BFGS, `descent.epochs` is the budget of evaluations.
  Optimiser optimiser = Optimiser::momentum;
  Descent descent{};
  double decay = 0;
};

using Method = std::variant<AutomaticMethod, IroMethod, DiMethod, BackpropMethod>;

}  // namespace growmlp
