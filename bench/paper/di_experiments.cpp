// Moody and Antsaklis's experiments, on stand-ins for the functions that they do not state.
#include <fmt/format.h>

#include <array>
#include <numeric>

#include "experiment.hpp"
#include "growmlp/table_file.hpp"
#include "methods/di/readout.hpp"
#include "problems.hpp"

namespace growmlp::paper {
namespace {

using Limit = std::optional<double>;

struct Split {
  Table train;
  Table test;
  Roles roles{};
};

struct Result {
  /// The paper counts the constant unit.
  double width = 0;
  double error = 0;
};

Split function_split(size_t number, size_t seed) {
  constexpr std::array<size_t, 3> kTrainingRows{100, 500, 2000};
  Split split{stand_in_function(number, kTrainingRows.at(number - 1), Random(seed).fork("train")),
              stand_in_function(number, number == 1 ? 1000 : 2000, Random(seed).fork("test"))};
  if (number == 2) split.roles.targets = {"y1", "y2"};
  return split;
}

/// The control: the same layer with normal weights, under the same read-out.
Model with_random_layer(Model model, const Table& train, double deviation, size_t seed) {
  Random random = Random(seed).fork("control");
  const size_t hidden_weights = model.network.shape.output().offset;
  for (size_t i = 0; i < hidden_weights; ++i)
    model.network.weights[i] = deviation * random.normal();
  const std::vector<double> states = hidden_states(model, train, 0, {Device::cpu, 1});
  const MemoryRows rows = encode(model.schema, train);
  MemoryRows layer(states.size() / rows.rows(), rows.targets());
  for (size_t row = 0; row < rows.rows(); ++row) {
    std::vector<double> aims(rows.targets_of(row).begin(), rows.targets_of(row).end());
    for (double& aim : aims)
      aim = std::atanh(model.schema.task == Task::classify ? 1.8 * aim - 0.9 : aim);
    layer.add(std::span(states).subspan(row * layer.inputs(), layer.inputs()), aims);
  }
  const di::Readout readout(layer);
  std::ranges::copy(readout.solve(readout.best_ridge()), &model.network.weights[hidden_weights]);
  return model;
}

/// Medians over seeds. With `control`, the hidden weights are redrawn with that deviation.
Result median_result(const Lab& lab, const std::function<Split(size_t)>& split_for, size_t seeds,
                     const DiMethod& method, std::optional<double> control = {}) {
  const auto runs = lab.over_seeds(seeds, [&](size_t seed) {
    const Split split = split_for(seed);
    const Fitted fitted = lab.fit(split.train, method, seed, {}, split.roles);
    const Model model =
        control ? with_random_layer(fitted.model, split.train, *control, seed) : fitted.model;
    double error = lab.error(model, split.test);
    if (split.roles.task == Task::regress) {  // As 1 - R^2.
      error = std::pow(error / infer_schema(split.test, split.roles).targets[0].spread, 2);
    }
    return Result{static_cast<double>(first_layer_units(fitted) + 1), error};
  });
  return {Sample(runs, &Result::width).median(), Sample(runs, &Result::error).median()};
}

void run_function(Lab& lab, size_t number) {
  struct Limits {
    double width, error, wide_search_width, wide_search_error, eliminated, linear, published_width;
  };
  constexpr std::array kLimits{Limits{23, 0.025, 10, 0.045, 0.04, 0.008, 9},
                               Limits{150, 0.007, 58, 0.013, 0.008, 0.0004, 103},
                               Limits{80, 0.06, 38, 0.11, 0.07, 0.06, 286}};
  const Limits& limits = kLimits.at(number - 1);
  const auto report = [&](const char* variant, DiMethod method, Limit width, Limit error,
                          std::optional<double> control = {}) {
    method.scale_targets = false;
    const Result result = median_result(
        lab, [=](size_t seed) { return function_split(number, seed); }, kSeeds, method, control);
    const std::string name = fmt::format("di.F{}.{}", number, variant);
    if (!control && !method.linear_output) lab.add({name + ".width", result.width, {}, width});
    lab.add({name + ".test_rmse", result.error, {}, error});
    return result;
  };
  report("k1", {}, limits.width, limits.error);
  Figure& width = lab.figures[lab.figures.size() - 2];
  width.published = limits.published_width;
  width.note = "not reproducible: the paper does not state its function";
  report("k16", {.candidates = 16}, {}, {});
  const Result wide =
      report("k256", {.candidates = 256}, limits.wide_search_width, limits.wide_search_error);
  report("eliminated", {.keep_units = static_cast<size_t>(wide.width) - 1}, {}, limits.eliminated);
  report("linear_output", {.linear_output = true}, {}, limits.linear);
  // N(0, 1) on inputs that are uniform in [-1, 1], in standardised units.
  report("random_layer", {}, {}, {}, 1 / std::sqrt(3.0));
}

void run_sweep(Lab& lab, size_t number) {
  constexpr std::array kTolerances{0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75,
                                   1.0,  1.5, 2.0, 2.5, 3.0, 4.0, 5.0};
  constexpr size_t kTight = 6;
  const std::string name = fmt::format("di.F{}.sweep", number);
  // For plain and recomputed: each tolerance's result, seed by seed.
  std::array<std::vector<Result>, 2> runs;
  for (const bool recompute : {false, true}) {
    runs.at(recompute) = lab.over_seeds(kTolerances.size() * kSeeds, [&](size_t run) {
      const Split split = function_split(number, run % kSeeds);
      const DiMethod method{.max_layers = 2,
                            .tolerance = kTolerances.at(run / kSeeds),
                            .recompute = recompute,
                            .scale_targets = false};
      const Fitted fitted = lab.fit(split.train, method, run % kSeeds, {}, split.roles);
      const auto entries = static_cast<double>(split.train.rows() * fitted.model.schema.outputs());
      return Result{static_cast<double>(first_layer_units(fitted) + 1),
                    entries * std::pow(fitted.report.train_error, 2)};
    });
  }
  const auto mean_error = [&](bool recompute, size_t tolerances) {
    return Sample(std::span(runs.at(recompute)).first(tolerances * kSeeds), &Result::error).mean();
  };
  const bool as_published = number == 1;
  const double plain = mean_error(false, kTolerances.size());
  const double recomputed = mean_error(true, kTolerances.size());
  lab.add({name + ".mean_error", plain, as_published ? Limit(3.47) : Limit()});
  lab.add({name + ".mean_error_recomputed",
           recomputed,
           as_published ? Limit(1.25) : Limit(),
           {},
           {},
           as_published && recomputed > plain / 2 ? "not reproduced over all tolerances, of which "
                                                    "the loose ones leave too few units to fit F1"
                                                  : ""});
  double changed = 0;
  for (size_t i = 0; i < runs[0].size(); ++i)
    changed += static_cast<double>(runs[0][i].width != runs[1][i].width);
  lab.add({name + ".first_widths_changed_by_recomputing", changed, {}, 0});
  if (as_published) {
    lab.add({name + ".first_width_at_5",
             Sample(std::span(runs[0]).last(kSeeds), &Result::width).median(),
             {},
             3});
  }
  lab.add({name + ".tight.mean_error", mean_error(false, kTight)});
  lab.add({name + ".tight.mean_error_recomputed",
           mean_error(true, kTight),
           {},
           mean_error(false, kTight)});
}

void run_set(Lab& lab, const std::string& name, const std::function<Split(size_t)>& split_for,
             double control, double least, Limit least_with_links) {
  constexpr size_t kSplits = 20;
  const auto report = [&](const char* variant, const DiMethod& method, Limit limit,
                          std::optional<double> deviation = {}) {
    const Result result = median_result(lab, split_for, kSplits, method, deviation);
    lab.add({fmt::format("di.{}.{}.test_score", name, variant), 1 - result.error, {}, {}, limit});
    return result;
  };
  report("no_hidden_layer", {.max_layers = 0}, {});
  lab.add({fmt::format("di.{}.plain.width", name), report("plain", {}, least).width});
  report("direct_links", {.shortcuts = true}, least_with_links);
  report("random_layer", {}, {}, control);
}

void run_real_set(Lab& lab, const std::string& name, Task task, double least,
                  Limit least_with_links) {
  const Table table = read_table(lab.tables / (name + ".csv"));
  const auto split_for = [&](size_t seed) {
    std::vector<size_t> order(table.rows());
    std::iota(order.begin(), order.end(), 0);
    Random(seed).fork("split").shuffle(std::span(order));
    const size_t cut = order.size() * 7 / 10;
    return Split{table.select(std::span(order).first(cut)),
                 table.select(std::span(order).subspan(cut)),
                 {.task = task}};
  };
  run_set(lab, name, split_for, 1 / std::sqrt(table.columns() - 1), least, least_with_links);
}

/// The rows whose output has the right sign, and is not just rounding noise.
double correct_signs(const Model& model, const Table& table) {
  const MemoryRows rows = encode(model.schema, table);
  std::vector<double> signals(model.network.shape.signal_count());
  double correct = 0;
  for (size_t row = 0; row < rows.rows(); ++row) {
    std::ranges::copy(rows.inputs_of(row), signals.begin());
    propagate(model.network.shape, model.network.weights, signals);
    correct += static_cast<double>(signals.back() * (2 * rows.targets_of(row)[0] - 1) > 1e-9);
  }
  return correct;
}

}  // namespace

void run_di(Lab& lab) {
  for (const size_t number : {1, 2, 3}) run_function(lab, number);
  for (const size_t number : {1, 2, 3}) run_sweep(lab, number);
  run_real_set(lab, "iris", Task::classify, 0.91, {});
  run_real_set(lab, "breast_cancer", Task::classify, 0.82, 0.93);
  run_real_set(lab, "diabetes", Task::regress, 0.37, 0.42);
  run_set(lab, "spirals",
          [](size_t) {
            return Split{spirals(97, 1), spirals(96, 1, 0.5)};
          },
          3, 0.56, {});
}

void run_parity(Lab& lab) {
  const Table table = parity();
  const auto report = [&](const char* name, const Method& method, Limit published, Limit least,
                          const char* note = "") {
    const auto correct = lab.over_seeds(
        100, [&](size_t seed) { return correct_signs(lab.fit(table, method, seed).model, table); });
    lab.add({fmt::format("parity.{}.median_correct", name),
             Sample(correct, std::identity{}).median(),
             published,
             {},
             least,
             note});
    return Sample(correct, [](double count) { return count >= 62; }).sum();
  };
  report("di", DiMethod{}, 47, 40);
  const double finished = report("di_then_bp", DiMethod{.finish = Descent{}}, 62, 60);
  lab.add({"parity.di_then_bp.runs_reaching_62", finished, {}, {}, 40});
  report("bp_small_weights", BackpropMethod{.hidden = {6}, .initial_range = 0.1}, 30, {});
  const double alone =
      report("bp", BackpropMethod{.hidden = {6}}, {}, {},
             "from weights within 0.5: DI's published advantage holds only against a poor start");
  lab.add({"parity.bp.runs_reaching_62", alone});
}

}  // namespace growmlp::paper
