// Every constant that steers the default fit. docs/default-fit.md shows what each part earns.
#pragma once

#include <array>

#include "growmlp/methods.hpp"
#include "trees/boosting.hpp"

namespace growmlp::automatic {

/// A way to build a network and train it in minibatches.
struct Recipe {
  std::string name;
  std::vector<size_t> hidden{};
  Activation activation = Activation::smooth_relu;
  /// For each number: the most curves, and the most bins of each. No bins means no curves.
  size_t curves = 2;
  size_t bins = 0;
  /// The spread of a new curve's heights.
  double roughness = 0.3;
  /// Its steps, as a multiple of the table's usual number.
  double length = 1;
  size_t batch_rows = 256;
  /// On a large table the batch grows as this power of the rows, up to so many.
  double batch_growth = 0.5;
  size_t most_batch_rows = 1024;
  double rate = 0.04;
  /// Multiples of `rate`.
  double curve_rate = 1;
  double scale_rate = 2;
  /// Over a whole training, each decay alone would shrink its numbers by e to this power.
  double decay = 0;
  double curve_decay = 0;
  /// More damping makes the optimiser slower to chase weak directions, which are mostly noise.
  double damping = 1e-6;
  bool preconditioned = true;
  /// What it learns in the target's place. It runs only where that suits the target.
  enum class Target : std::uint8_t { itself, logarithm, capped } target = Target::itself;
  /// For a longer recipe: the short one that must do well for it to run.
  std::string follows{};
};

/// How a synthetic row differs from the real row that it starts as. Each row draws its own
/// strength, mostly small, by which the first two are multiplied.
struct Perturbation {
  /// The chance that a column is taken from a partner row.
  double swap = 0;
  /// The standard deviation of a number's move, as a share of the rows that it passes.
  double jitter = 0;
  /// The partner is the nearest of this many random rows.
  size_t partner_candidates = 1;
};

/// How a recipe becomes a schedule and a network, whatever the table.
struct TrainingSettings {
  /// The usual number of steps is this times the square root of the rows.
  double steps_per_root_row = 24;
  double fewest_steps = 60;
  /// Past so many rows batches grow, and the steps are that much fewer. Those cost less for each
  /// row, and more threads can share one.
  double rows_for_usual_batch = 4000;
  /// The rate grows as this power of the batch.
  double rate_power = 0.35;
  /// A table with many numbers shares out this many curves and knots, but each gets a few.
  size_t curves_in_all = 64;
  size_t knots_in_all = 4096;
  size_t fewest_bins = 32;
};

struct LevelSettings {
  /// A level has an effect on each target, or on this many random sums of them, and perhaps slopes.
  size_t most_effects = 8;
  size_t most_slopes = 2;
  /// It also has the logarithm of its count of rows, if that varies by this much over the rows.
  double least_count_variance = 0.5;
  /// Its numbers must each add this much to twice the log-likelihood. Otherwise it has none.
  double least_worth = 0.001;
  /// In all the tables. A model file must be able to hold them.
  size_t most_numbers = 4'000'000;
  /// The other inputs' effects are set apart from the levels', unless there are too many.
  size_t rows_per_other_input = 10;
  size_t most_other_inputs = 400;
};

struct ScreenSettings {
  /// With more inputs, a fold first keeps those that are best by themselves: one for so many rows,
  /// within these bounds.
  size_t most_inputs = 1500;
  size_t rows_per_promising_input = 6;
  size_t fewest_promising = 200;
  size_t most_promising = 1500;
  /// A table that streams keeps all its inputs, if it has no more than this.
  size_t few_inputs = 100;

  size_t most_forward_steps = 64;
  size_t bins = 32;
  Boosting scout{.splits = {.depth = 5},
                 .first_rate = 0.25,
                 .rate = 0.25,
                 .most_rows = 6000,
                 .most_trees = 100,
                 .trees_per_round = 5,
                 .patience = 2};
  /// Each set of columns has what forward selection found, and this share of the trees' gain.
  std::vector<double> gain_shares{0.96, 0.85, 0};
  /// Judges the sets, and whether a time or an identifier is worth reading.
  Recipe probe{};
  /// A second one for all the columns, where the first leaves this share of a constant's loss.
  Recipe decayed_probe{};
  double noisy = 0.3;
  /// Columns go only if that lowers the loss by this many standard errors. Smaller sets are not
  /// tried after one that raises it by this share.
  double least_gain = 1;
  double hopeless = 0.05;
  /// The probe is ignored if forward selection leaves less than this share of its loss.
  double coarse_probe = 0.5;
  /// An input of a fold's line matters if it explains this share of what was left.
  double telling_share = 0.2;
  /// Runs on all of a few inputs and one fold, before any is left out.
  Recipe deep_probe{};

  /// Under this share of the variance, the race may be more precise than the probe was. Columns
  /// then come back if they explain the second share of its residuals.
  double precise = 0.1;
  double least_missed = 0.05;
  double missed_gain_share = 0.7;
};

struct RaceSettings {
  /// All of these run on the first fold, or on two if one holds out fewer rows than this.
  std::vector<Recipe> recipes{};
  size_t first_held_out_rows = 200;
  /// One of these then runs if the recipe that it follows is near the leader, and leads the one
  /// that fits least by this factor. Otherwise more fitting would only learn noise.
  std::vector<Recipe> longer_recipes{};
  double near_leader = 1.07;
  std::string coarse_recipe = "curves-coarse";
  double lead_over_coarse = 1.05;
  /// In their place, for counts and amounts that are mostly zero.
  std::vector<Recipe> recipes_for_events{};
  double few_events = 0.25;
  /// Boosted trees run beside them, and give up once the second factor of their last round's gain
  /// would leave them behind the networks by the first.
  Boosting trees{.splits = {.input_share = 0.4}, .row_share = 0.85, .most_trees = 500};
  double hopeless_trees = 1.25;
  double rounds_ahead = 20;
  /// The numbers share out this many bins, but each gets at least the second.
  size_t tree_bins = 1200;
  size_t fewest_tree_bins = 32;
  /// Shows what a validation at random would have promised.
  Recipe shuffled_recipe{};
  /// With more inputs than this, the race would take minutes and gigabytes. Growth then works
  /// alone.
  size_t most_inputs = 2500;
  /// Folds are added until this many rows have been held out.
  size_t held_out_rows = 3000;
  /// A recipe drops out once it is this many standard errors behind the leader, or this many others
  /// are ahead of it.
  double elimination_errors = 2;
  size_t survivors = 2;
  size_t blend_picks = 8;
  /// A member of the blend that ran fewer folds goes on with all rows, for this share of its steps.
  size_t enough_folds = 3;
  double further_share = 0.8;
  /// A larger table is raced on a sample of this many rows. It then streams, through recipes of its
  /// own, and past `most_raced_rows` those alone compete.
  size_t sample_rows = 64'000;
  std::vector<Recipe> streamed_recipes{};
  size_t most_raced_rows = 200'000;
};

struct GrowthSettings {
  /// If false, growth gives only the constant and the linear model.
  bool grows_layers = true;
  size_t rows = 16'000;
  size_t held_out_rows = 800;
  /// With more inputs and targets than this in all its rows, layers are grown only if there is no
  /// noise. They would take long, and lose.
  size_t most_numbers = 100'000;

  /// No one decay suits all tables, so several are tried, each `decay_step` times the last.
  std::array<double, 6> linear_decays{0.0003, 0.003, 0.03, 0.3, 3, 30};
  size_t most_stronger_decays = 2;
  double decay_step = 4;
  double weakest_decay = 0.03;
  double strongest_decay = 20;
  /// Output weights need less restraint than the hidden ones, which set how sharply a unit bends.
  double ridge_share = 0.5;
  /// From this many rows on, two decays at a time are enough.
  size_t plenty_of_rows = 4000;

  /// Layers widen one unit at a time up to here. Each such unit of a regression is the winner of a
  /// few that are trained briefly. Any unit is the best of some random candidates.
  size_t narrow = 4;
  size_t rivals = 3;
  size_t rival_evaluations = 20;
  size_t candidates = 24;
  /// For each width, for a second layer, before a classifier's cross-entropy, and at the end.
  size_t evaluations = 125;
  size_t deep_evaluations = 400;
  size_t criterion_evaluations = 25;
  size_t last_evaluations = 250;

  size_t most_units = 96;
  /// Growth ends this many units past twice the width that suffices.
  size_t patience = 12;
  /// A loss within this share of the best is not worth more units, however sure the difference.
  double negligible = 0.02;
  /// Short-cuts are tried if the linear model's loss is within this factor of the best. They and a
  /// second layer are not, unless the best is as near to the race's.
  double near = 1.15;
  /// A second layer is tried if the first wants this many units.
  size_t wide = 24;

  /// The smooth stack has three layers of this width, for a table of at most this many targets in
  /// all its rows, unless less of the variance is left than `precise`.
  size_t smooth_width = 12;
  size_t most_smooth_numbers = 2000;
  size_t most_smooth_parameters = 600;
  double precise = 1e-8;
  /// Nor is it tried if one layer of at most this width suffices.
  size_t noise_width = 9;
  double smooth_ridge_share = 0.1;
  /// Its penalty on the sum of squared errors is divided by this after each stage of so many steps,
  /// for as long as that lowers the loss to the share `smooth_gain`.
  double first_smooth_penalty = 0.05;
  double smooth_decay_step = 6;
  size_t smooth_steps = 12;
  size_t noiseless_smooth_steps = 24;
  double smooth_gain = 0.75;

  /// The last training adds up to so many synthetic rows for each real one, and in all. Together
  /// they weigh more than the real ones, and take over most of the decay's work.
  size_t synthetic_per_row = 8;
  size_t most_synthetic = 16'000;
  double synthetic_weight = 2;
  double synthetic_decay = 0.3;
};

struct StudentSettings {
  /// Synthetic rows: for each real one, at least, and at most.
  size_t synthetic_per_row = 16;
  size_t fewest_synthetic = 8000;
  size_t most_synthetic = 60'000;
  Perturbation perturbation{.swap = 0.15, .jitter = 0.02};
  /// The rows that judge students stay closer to the real ones.
  size_t judging_rows = 4000;
  Perturbation judging_perturbation{.swap = 0.05, .jitter = 0.01, .partner_candidates = 16};
  /// A student's steps follow the table's rows only within these bounds. Above them it descends
  /// from the teacher's best network, which has seen more rows than it could.
  size_t least_rows = 500;
  size_t most_rows = 200'000;

  /// Each starts a lineage. The narrow one does so under a limit of at most `narrow_limit`
  /// parameters, and the wide one if the first is more than `wide_gap` negligible gaps behind.
  Recipe first{};
  Recipe narrow{};
  size_t narrow_limit = 1500;
  std::optional<Recipe> wide{};
  double wide_gap = 6;
  /// It always does if the first is this share of the teacher's loss behind.
  double wide_share = 0.12;
  Recipe fine_tuning{};
  /// Trains each later student. Weights go during this share of it, and the rest is for recovery.
  std::optional<Recipe> pruning{};
  double pruning_share = 0.7;
  /// A student of at most so many parameters must move further, and its rate is so much higher.
  size_t few_parameters = 512;
  double rate_for_few = 1.7;
  /// At the user's limit every parameter must count, so that student trains so much longer.
  double length_at_limit = 3;
  /// So many sizes are pruned from one student, side by side. Each starts with at most the second
  /// times the square root of its parameters in units, so that a small one is cheap.
  size_t sizes_in_round = 3;
  double units_per_root_parameter = 1.9;
  /// Weights go after each such share of a student's steps.
  size_t prunings = 16;
  /// A student is halved, or quartered if its gap is under this many negligible ones or it is huge.
  double quartering_gap = 0.15;
  size_t quartering_parameters = 50'000;
  /// The first is quartered anyway, and halved again under this gap.
  double roomy_gap = 0.6;
  /// A lineage ends once it is this many negligible gaps behind the best student.
  double curve_reach = 4;
  /// Under tighter limits than these, growth alone does as well.
  size_t fewest_parameters = 32;
  size_t fewest_units = 8;
};

struct ChoiceSettings {
  /// A share of the loss that is not worth a larger network: this over the square root of the rows,
  /// since more rows can measure less, but never more than the second.
  double negligible_per_root_row = 1.1;
  double most_negligible = 0.02;
  double negligible_gain = 0.03;
  /// Each doubling of the size must earn this many such shares. A teacher whose lead over the trees
  /// is more than safe can spare more: a share of the rest, up to a share of its loss. The size
  /// counts from an allowance, which stands for the code of an export.
  double negligibles_per_doubling = 0.4;
  double safe_lead = 0.15;
  double lead_per_doubling = 0.1;
  double most_per_doubling = 0.05;
  double size_allowance = 200;
  /// The best of many rivals is partly lucky. So the constant, the linear model and a narrower
  /// layer are given up only when they are this many standard errors behind.
  double constant_errors = 2.5;
  double linear_errors = 1.5;
  double layer_errors = 0.25;
  /// A few large amounts swamp the standard error, so that a real gain seldom reaches the second.
  double linear_errors_for_events = 0.5;
  /// Few blocks give large standard errors. So any of them is also given up for a rival that has at
  /// most this share of its loss, and is ahead by one standard error.
  double clear_margin = 0.8;
  /// The largest share of its loss that a baseline is expected to shed on all the rows, when it has
  /// seen only a sample.
  double most_gain_from_all_rows = 0.005;
  /// For the same reason a grown network must beat the students by a standard error, or by this
  /// share.
  double growth_margin = 0.15;
  /// No students are trained if grown networks are more than this share of the teacher.
  double growth_suffices = 0.8;
  /// With a teacher of the user's own, a gap is negligible below this share of a constant's gap,
  /// plus this share of the best student's.
  double negligible_imitation = 1e-5;
  double imitation_slack = 0.25;
};

struct IntervalSettings {
  /// From this many rows on, a regression keeps one row in so many from all its networks, to
  /// calibrate the intervals on. A smaller table would miss them. More than
  /// `enough_calibration_rows` would add little.
  size_t plenty_of_rows = 20'000;
  size_t rows_per_calibration_row = 14;
  size_t enough_calibration_rows = 1500;
};

/// The shares of a time limit by which each stage ends.
struct TimeShares {
  double columns = 0.15;
  double narrow_growth = 0.22;
  double race = 0.55;
  double growth = 0.65;
  double growth_alone = 0.85;
};

struct Settings {
  TrainingSettings training{};
  LevelSettings levels{};
  ScreenSettings screen{};
  RaceSettings race{};
  GrowthSettings growth{};
  StudentSettings students{};
  ChoiceSettings choice{};
  IntervalSettings intervals{};
  TimeShares time{};
  /// By the share of a target's variance that is left. Under the first, float32 holds a
  /// quasi-Newton search back and the smooth stack may win. Under the second, Levenberg-Marquardt
  /// is worth its cost.
  double low_noise = 0.02;
  double noiseless = 1e-3;
};

Settings settings_for(Effort effort, size_t outputs = 1);

}  // namespace growmlp::automatic
