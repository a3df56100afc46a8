// What the fit decides before it trains anything.
#pragma once

#include "methods/auto/settings.hpp"
#include "methods/job.hpp"
#include "validation/split.hpp"

namespace growmlp::automatic {

/// The sizes that decide which stages run.
struct Workload {
  size_t held_out_rows = 0;
  size_t growth_rows = 0;
  size_t inputs = 0;
  size_t outputs = 0;
  size_t max_units = SIZE_MAX;
  size_t max_parameters = SIZE_MAX;
};

struct Stages {
  enum class Recipes : std::uint8_t { never, if_growth_finds_nothing, always };

  Recipes recipes = Recipes::always;
  /// False if the limit on units leaves a teacher with hidden layers of no use.
  bool hidden_recipes = true;
  /// Whether layers are worth growing beside a race. Otherwise they would take long, and lose.
  bool growth_is_cheap = true;

  bool races(bool growth_found_nothing) const {
    return recipes == Recipes::always ||
           (recipes == Recipes::if_growth_finds_nothing && growth_found_nothing);
  }
};

Stages plan_stages(const Workload& work, const Settings& settings);

struct Plan {
  Dependence dependence;
  /// The job's rows, earliest first if they are in time.
  Table table;
  /// The job's, without the columns that only say where a row stands or whose it is.
  Schema schema;
  /// The inputs that measure time. New rows lie past their range, where a curve would be flat.
  std::vector<std::string> clocks{};
  /// Those, and numbers that name the groups. Each is an input only if it helps on held-out rows.
  std::vector<std::string> doubtful_columns{};

  Split split{};
  /// The same folds, on the smaller sample that growth uses.
  Split growth_split{};
  /// Rows that are in no split, and that no network sees before its intervals are calibrated.
  std::optional<Part> calibration{};
  /// Whether the split is only a sample, so that the other rows must be streamed.
  bool streams = false;
  /// How many of the split's folds are run.
  size_t folds = 0;
  /// With all the table's inputs. Screening may leave fewer.
  Workload workload{};
};

Plan make_plan(const AutomaticMethod& method, const Job& job, const Settings& settings);

/// The same plan with one fold that is held out at random, whatever the rows' dependence.
Plan shuffled(Plan plan, const AutomaticMethod& method, const Job& job, const Settings& settings);

/// A rise in loss that is too small to be worth a larger network. More rows can measure less.
double negligible_loss(double loss, size_t rows, const ChoiceSettings& settings);
/// The same for a result of the plan's. Most of the loss of rare events is noise that no model
/// could remove, so there it is also at most a share of the gain over the constant.
double negligible_loss(const Plan& plan, double loss, double constant_loss,
                       const ChoiceSettings& settings);

}  // namespace growmlp::automatic
