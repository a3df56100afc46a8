// Lengellé and Denœux's experiments. "Paper" is IroMethod's defaults, and "population" is the best
// that this library does.
#include <fmt/format.h>

#include <numeric>

#include "experiment.hpp"
#include "fann_peer.hpp"
#include "growmlp/table_file.hpp"
#include "pictures.hpp"
#include "problems.hpp"

namespace growmlp::paper {
namespace {

bool solved(const Fitted& fitted) { return fitted.report.train_error == 0; }
size_t connections(const Fitted& fitted) { return fitted.model.parameters(); }
double seconds(const Fitted& fitted) { return fitted.report.seconds; }

std::vector<Fitted> fit_seeds(const Lab& lab, const Table& table, const IroMethod& method,
                              size_t max_units) {
  return lab.over_seeds(kSeeds,
                        [&](size_t seed) { return lab.fit(table, method, seed, max_units); });
}

template <class Height>
Curve curve_of(std::string label, const Fitted& fitted, bool pruning, const Height& height) {
  Curve curve{std::move(label), {}};
  for (const GrowthStep& step : fitted.report.history) {
    if (step.pruning == pruning) curve.points.emplace_back(step.units, height(step));
  }
  return curve;
}

double criterion_of(const GrowthStep& step) { return step.criterion; }
double shortfall_of(const GrowthStep& step) { return 1 - step.criterion; }

/// The fewest units, while growing or while pruning, that reached a criterion.
double fewest_units(const Fitted& fitted, bool pruning, double criterion) {
  double fewest = INFINITY;
  for (const GrowthStep& step : fitted.report.history) {
    if (step.pruning != pruning || step.criterion < criterion) continue;
    fewest = std::min(fewest, static_cast<double>(step.units));
  }
  return fewest;
}

/// Ours and FANN's take turns, seed by seed, each on one thread with nothing else running.
std::vector<Fitted> race_fann(Lab& lab, const Table& table, const IroMethod& quick_method,
                              const IroMethod& method) {
  const MemoryRows rows = encode(infer_schema(table, {}), table);
  std::vector<Fitted> quick;
  std::vector<Fitted> ours;
  std::vector<PeerRun> theirs;
  for (size_t seed = 0; seed < kSeeds; ++seed) {
    quick.push_back(lab.fit(table, quick_method, seed));
    ours.push_back(lab.fit(table, method, seed));
    if (const auto run = run_fann_cascade(rows, seed)) theirs.push_back(*run);
  }
  const double time = Sample(ours, seconds).mean();
  lab.add({"spirals.quick_cascade.solved", Sample(quick, solved).sum(), 10, {}, 10});
  lab.add({"spirals.quick_cascade.mean_connections", Sample(quick, connections).mean(), 147.4});
  lab.add({"spirals.population.solved", Sample(ours, solved).sum(), 10, {}, 10});
  lab.add({"spirals.population.mean_connections",
           Sample(ours, connections).mean(),
           147.4,
           50,
           {},
           "cascade-correlation was published at 181.75"});
  lab.add({"spirals.population.mean_seconds", time});
  if (theirs.empty()) {
    lab.add({.name = "spirals.fann.solved", .measured = {}, .note = "skipped: built without FANN"});
    return ours;
  }
  lab.add({"spirals.fann.solved", Sample(theirs, &PeerRun::solved).sum()});
  lab.add({"spirals.fann.mean_connections", Sample(theirs, &PeerRun::connections).mean()});
  const double their_time = Sample(theirs, &PeerRun::seconds).mean();
  lab.add({.name = "spirals.fann.time_over_ours",
           .measured = their_time / Sample(quick, seconds).mean(),
           .note = "the quick cascade's"});
  lab.add({"spirals.fann.time_over_population", their_time / time});
  return ours;
}

/// Every update scheme and optimiser, with the same evaluations for each unit.
void compare_at_equal_budget(Lab& lab, const Table& table) {
  using Update = IroMethod::Update;
  constexpr size_t kUnits = 12;
  Chart chart{"Update schemes under BFGS (seed 0)", "hidden units", "1 − ρ²", {}, true};
  for (const auto& [scheme, update] : {std::pair{"whole_layer", Update::whole_layer},
                                       {"new_unit", Update::new_unit},
                                       {"each_unit", Update::each_unit}}) {
    for (const auto& [search, optimiser] : {std::pair{"bfgs", Optimiser::bfgs},
                                            {"lbfgs", Optimiser::lbfgs},
                                            {"evolution", Optimiser::evolution},
                                            {"batched_evolution", Optimiser::batched_evolution}}) {
      const IroMethod method{
          .update = update, .optimiser = optimiser, .evaluations = 3000, .patience = kUnits};
      const auto runs = fit_seeds(lab, table, method, kUnits);
      const Sample reached(runs,
                           [](const Fitted& run) { return run.report.history.back().criterion; });
      lab.add(
          {fmt::format("radial.equal_budget.{}.{}.median_rho2", scheme, search), reached.median()});
      if (optimiser == Optimiser::bfgs)
        chart.curves.push_back(curve_of(scheme, runs[0], false, shortfall_of));
    }
  }
  draw_chart(chart, lab.pictures / "radial-updates.svg");
}

IroMethod gaussians_method() {
  return {.stop_on = IroMethod::StopOn::validation, .validation_share = 0.5, .min_gain = 5e-3};
}

Table gaussians_sample(size_t seed) { return gaussians(500, Random(seed).fork("train")); }

/// A fit, and its test error.
using Tested = std::pair<Fitted, double>;

std::vector<Tested> fit_gaussians(const Lab& lab, const IroMethod& method) {
  return lab.over_seeds(kSeeds, [&](size_t seed) {
    Fitted fitted = lab.fit(gaussians_sample(seed), method, seed);
    const double error = lab.error(fitted.model, gaussians(5000, Random(seed).fork("test")));
    return Tested(std::move(fitted), error);
  });
}

}  // namespace

void run_criteria(Lab& lab) {
  using Criterion = IroMethod::Criterion;
  const Table table = spirals(96, 6.5);
  for (const auto& [name, criterion] : {std::pair{"j1", Criterion::j1},
                                        {"j2", Criterion::j2},
                                        {"j3", Criterion::j3},
                                        {"wilks", Criterion::wilks}}) {
    const auto add = [&, own = name](const char* figure, double value) {
      lab.add({fmt::format("criteria.{}.{}", own, figure), value});
    };
    const auto runs = fit_seeds(lab, table, {.patience = 64, .criterion = criterion}, 64);
    add("spirals.solved", Sample(runs, solved).sum());
    add("spirals.mean_units", Sample(runs, first_layer_units).mean());
    add("spirals.mean_training_error",
        Sample(runs, [](const Fitted& run) { return run.report.train_error; }).mean());
    IroMethod method = gaussians_method();
    method.criterion = criterion;
    const auto tested = fit_gaussians(lab, method);
    add("gaussians.mean_test_error", Sample(tested, &Tested::second).mean());
    add("gaussians.median_units",
        Sample(tested, [](const Tested& run) { return first_layer_units(run.first); }).median());
  }
}

void run_spirals(Lab& lab) {
  const Table table = spirals(96, 6.5);
  const auto paper = fit_seeds(lab, table, {.patience = 64}, 64);
  lab.add({"spirals.paper.solved", Sample(paper, solved).sum(), 10, {}, 10});
  lab.add({"spirals.paper.mean_units", Sample(paper, first_layer_units).mean(), 36.6, 44});

  const IroMethod population{.candidates = {128, 0.5, 6},
                             .rivals = 2,
                             .lineages = 4,
                             .evaluations = 300,
                             .decay = 1e-5,
                             .patience = 64,
                             .prune = true};
  const auto flat = fit_seeds(lab, table, population, 64);
  lab.add({"spirals.one_layer_population.solved", Sample(flat, solved).sum(), 10});
  lab.add(
      {"spirals.one_layer_population.mean_connections", Sample(flat, connections).mean(), 147.4});
  // A cascade needs far more decay. At 1e-6 it ends with about three times the connections.
  const auto cascades = race_fann(lab, table,
                                  {.cascade = true,
                                   .lineages = 16,
                                   .evaluations = 400,
                                   .decay = 6e-4,
                                   .patience = 64,
                                   .prune = true,
                                   .prune_trials = 6},
                                  {.cascade = true,
                                   .lineages = 64,
                                   .evaluations = 400,
                                   .decay = 3e-4,
                                   .patience = 64,
                                   .prune = true,
                                   .prune_trials = 12,
                                   .prune_weights = true});

  const auto title = [](const char* kind, const Fitted& run) {
    return fmt::format("{}: {} units, {} connections", kind, first_layer_units(run),
                       connections(run));
  };
  draw_boundary(title("Paper settings", paper[0]), paper[0].model, table,
                lab.pictures / "spirals-paper.svg");
  draw_boundary(title("Cascade", cascades[0]), cascades[0].model, table,
                lab.pictures / "spirals-cascade.svg");
  draw_chart({"Two spirals: growth until solved (seed 0)",
              "hidden units",
              "tr(T⁻¹B)",
              {curve_of("paper settings", paper[0], false, criterion_of),
               curve_of("population, one layer", flat[0], false, criterion_of),
               curve_of("population, cascade", cascades[0], false, criterion_of)}},
             lab.pictures / "spirals-criterion.svg");
}

void run_sines(Lab& lab) {
  const Table table = sines();
  const auto in_three = [](const Fitted& run) {
    return solved(run) && first_layer_units(run) <= 3;
  };
  const auto paper = fit_seeds(lab, table, {.patience = 12, .initial_range = 0.5}, 12);
  lab.add({"sines.paper.three_unit_runs",
           Sample(paper, in_three).sum(),
           {},
           {},
           6,
           "published as \"most of the time\""});
  lab.add({"sines.paper.median_units", Sample(paper, first_layer_units).median(), 3});
  lab.add({"sines.standardised_start.three_unit_runs",
           Sample(fit_seeds(lab, table, {.patience = 12}, 12), in_three).sum()});
  // Screening is greedy, and loses this optimum. Independent starts with small weights find it.
  const IroMethod method{
      .start_units = 3, .candidates = {1, 0.1, 1}, .lineages = 64, .prune = true};
  const auto population = fit_seeds(lab, table, method, 12);
  lab.add({"sines.population.three_unit_runs", Sample(population, in_three).sum(), {}, {}, 9});
  draw_boundary(fmt::format("Two sines: {} units", first_layer_units(population[0])),
                population[0].model, table, lab.pictures / "sines.svg");
}

void run_gaussians(Lab& lab) {
  const auto runs = fit_gaussians(lab, gaussians_method());
  // With decay, the training rows can stop the growth, and none need be held out.
  const auto population = fit_gaussians(lab, {.lineages = 8, .decay = 1e-3, .min_gain = 5e-3});
  lab.add({"gaussians.population.mean_test_error", Sample(population, &Tested::second).mean(), 0.29,
           0.272});
  lab.add({"gaussians.mean_test_error",
           Sample(runs, &Tested::second).mean(),
           0.29,
           0.275,
           {},
           "the Bayes error is 0.264"});
  lab.add({"gaussians.median_units",
           Sample(runs, [](const auto& run) { return first_layer_units(run.first); }).median(),
           3.5,
           {},
           {},
           "published as 3 to 4"});

  const Fitted& first = runs[0].first;
  draw_boundary(fmt::format("Two Gaussians: {} units", first_layer_units(first)), first.model,
                gaussians_sample(0), lab.pictures / "gaussians.svg");
  draw_chart({"Two Gaussians: training and validation (seed 0)",
              "hidden units",
              "tr(T⁻¹B)",
              {curve_of("training", first, false, criterion_of),
               curve_of("validation, recomputed as in the paper", first, false,
                        [](const GrowthStep& step) { return step.recomputed_criterion.value(); }),
               curve_of("validation, with the training read-out", first, false,
                        [](const GrowthStep& step) { return step.held_out_criterion.value(); })}},
             lab.pictures / "gaussians-validation.svg");
}

void run_radial(Lab& lab) {
  constexpr size_t kUnits = 25;
  const Table table = radial();
  IroMethod method{
      .min_gain = 0, .patience = kUnits, .prune = true, .prune_tolerance = 1, .prune_trials = 1};
  const auto paper = fit_seeds(lab, table, method, kUnits);
  const auto units = [](const std::vector<Fitted>& runs, bool pruning, double criterion) {
    return Sample(runs, [=](const Fitted& run) { return fewest_units(run, pruning, criterion); });
  };
  lab.add({"radial.paper.max_units", units(paper, false, 0.99).max(), 21, 21});
  lab.add({"radial.paper.pruned_units", units(paper, true, 0.99).median(), 15, 15});
  lab.add({"radial.paper.pruned_units_at_0.9975", units(paper, true, 0.9975).median(), 22});

  const auto free =
      fit_seeds(lab, table, {.free_outputs = true, .min_gain = 0, .patience = kUnits}, 21);
  lab.add(
      {"radial.free_outputs.median_rho2",
       Sample(free, [](const Fitted& run) { return run.report.history.back().criterion; }).median(),
       0.95,
       {},
       {},
       "at 21 units; under BFGS the control does far better than published"});

  method.candidates.count = 64;
  method.lineages = 2;
  method.decay = 1e-7;
  method.prune_trials = 6;
  const auto add_fewest = [&](const char* name, double most) {
    lab.add({name, units(fit_seeds(lab, table, method, kUnits), true, 0.99).median(), {}, most});
  };
  add_fewest("radial.one_layer_population.pruned_units", 12);
  method.goal = 0.99;
  method.activation = Activation::sine;
  add_fewest("radial.sine_population.pruned_units", 10);
  method.activation = Activation::tanh;
  method.cascade = true;
  add_fewest("radial.population.pruned_units", 10);

  draw_chart({"Radial function: growth and pruning (seed 0)",
              "hidden units",
              "1 − ρ²",
              {curve_of("growing", paper[0], false, shortfall_of),
               curve_of("pruning", paper[0], true, shortfall_of),
               curve_of("growing with free output weights", free[0], false, shortfall_of)},
              true},
             lab.pictures / "radial-pruning.svg");
  compare_at_equal_budget(lab, table);
}

void run_sleep(Lab& lab) {
  const char* note =
      "not reproducible: the paper's recordings are private, and this is a public stand-in";
  if (!lab.data) {
    lab.add({"sleep.iro.test_error", {}, 0.171, {}, {}, "skipped: needs --data"});
    return;
  }
  const auto folder = exists(*lab.data / "real") ? *lab.data / "real" : *lab.data;
  const Table train = read_table(folder / "sleep.train.csv");
  const Table test = read_table(folder / "sleep.test.csv");
  constexpr size_t kUnits = 12;
  IroMethod iro{.start = IroMethod::Start::discriminant,
                .evaluations = 200,
                .stop_on = IroMethod::StopOn::validation};
  BackpropMethod backprop{.hidden = {kUnits}};
  const auto errors = [&](const Table& rows, const Table& unseen) {
    const auto mean = [&](const Method& method, std::optional<size_t> units) {
      const auto each = lab.over_seeds(kSeeds, [&](size_t seed) {
        return lab.error(lab.fit(rows, method, seed, units).model, unseen);
      });
      return Sample(each, std::identity{}).mean();
    };
    return std::pair(mean(iro, kUnits), mean(backprop, {}));
  };
  const auto add = [&](const std::string& name, std::pair<double, double> both) {
    lab.add({name + ".iro.test_error", both.first, 0.171, {}, {}, note});
    lab.add({name + ".backprop.test_error", both.second, 0.194, {}, {}, note});
  };
  add("sleep", errors(train, test));
  std::vector<size_t> rows(train.rows());
  std::iota(rows.begin(), rows.end(), 0);
  Random(0).shuffle(std::span(rows));
  const Table mixed = train.select(rows);
  const size_t quarter = rows.size() / 4;
  add("sleep.same_people",
      errors(mixed.slice(quarter, rows.size() - quarter), mixed.slice(0, quarter)));
  iro.decay = backprop.decay = 1e-3;
  add("sleep.decayed", errors(train, test));
}

}  // namespace growmlp::paper
