#include "methods/windowed_fit.hpp"

#include <fmt/format.h>

#include <chrono>
#include <numeric>
#include <set>

#include "features/conforming.hpp"
#include "features/matching.hpp"
#include "features/units.hpp"
#include "methods/checks.hpp"
#include "methods/window_columns.hpp"
#include "table/cells.hpp"
#include "windows/known_windows.hpp"
#include "windows/pool.hpp"
#include "windows/recordings.hpp"

namespace growmlp {
namespace {

/// Training windows overlap by up to three quarters, until there are so many.
constexpr size_t kEnoughWindows = 4000;
/// A window is not trained on unless one label fills this share of it.
constexpr double kClearLabel = 0.7;
/// The pool, and the windows that it is screened on. Long windows get fewer.
constexpr size_t kMostPool = 4000;
constexpr size_t kMostScreenedWindows = 2500;
constexpr size_t kMostScreenedSamples = 1'000'000;
constexpr size_t kMostFeatures = 64;
constexpr size_t kKnownFeatures = 48;
constexpr const char* kGroupColumn = "group of windows";

void check_options(const FitOptions& options) {
  const WindowCuts& cuts = options.window.value();
  require(cuts.length >= kShortestWindow && cuts.length <= kLongestWindow, "--window",
          fmt::format("must be from {} to {} rows", kShortestWindow, kLongestWindow));
  require_count(cuts.step.value_or(1), "--step");
  const auto* method = std::get_if<AutomaticMethod>(&options.method);
  require(method != nullptr, "--window", "needs --method auto");
  require(!options.cv && !method->from && !method->teacher && !method->exposure && !method->order &&
              method->increasing.empty() && method->decreasing.empty(),
          "--window", "cannot go with --cv, --from, --exposure, --order, a direction or a teacher");
}

/// The training windows.
struct Windows {
  std::vector<size_t> starts;
  std::vector<size_t> classes;
  /// Those of one group are held out together.
  std::vector<size_t> groups{};

  template <class Keeps>
  void keep_if(const Keeps& keeps) {
    size_t kept = 0;
    for (size_t w = 0; w < starts.size(); ++w) {
      if (!keeps(w)) continue;
      starts[kept] = starts[w];
      classes[kept] = classes[w];
      groups[kept++] = groups[w];
    }
    for (auto* each : {&starts, &classes, &groups}) each->resize(kept);
  }
};

Table targets_of(const Table& samples, const Schema& schema, std::span<const size_t> starts,
                 size_t length) {
  Table windows("the windows of " + samples.source());
  for (const Variable& target : schema.targets) {
    schema.task == Task::classify
        ? add_labels(windows, samples, samples.find(target.name), starts, length, kClearLabel)
        : add_means(windows, samples, samples.find(target.name), starts, length);
  }
  return windows;
}

/// Those with a target, each in the group that these columns name.
Windows labelled_windows(const Table& samples, const LogColumns& log,
                         std::span<const Stretch> stretches, std::span<const size_t> naming) {
  const size_t length = log.windowing.length;
  const size_t step = log.windowing.step.value_or(
      std::clamp(samples.rows() / kEnoughWindows, (length + 3) / 4, length));
  Windows windows{window_starts(stretches, length, step), {}};
  windows.classes.resize(windows.starts.size());
  const Table targets = targets_of(samples, log.schema, windows.starts, length);
  if (log.schema.task == Task::classify)
    for_each_class(log.schema, targets, [&](size_t w, size_t own) { windows.classes[w] = own; });
  const std::vector<Stretch> runs = runs_in(samples, naming);
  std::map<std::vector<std::uint64_t>, size_t> groups;
  for (const size_t start : windows.starts) {
    const Stretch& run = std::ranges::upper_bound(runs, start, {}, &Stretch::first)[-1];
    std::vector<std::uint64_t> name;
    for (const size_t column : naming) name.push_back(samples.cells().at(column, run.first).key());
    windows.groups.push_back(groups.emplace(name, groups.size()).first->second);
  }
  windows.keep_if([&](size_t w) {
    if (log.schema.task == Task::classify) return windows.classes[w] < log.schema.classes.size();
    for (size_t c = 0; c < targets.columns(); ++c) {
      if (std::isnan(targets.cells().at(c, w).number())) return false;
    }
    return true;
  });
  return windows;
}

/// Held out whole, a class's only group would leave nothing to learn it from. So that is cut into
/// stretches, and the windows that lie across two go. Returns whether any was.
bool cut_lone_groups(Windows& windows, size_t length, size_t fewest_groups) {
  constexpr size_t kStretches = 5;
  std::map<size_t, std::set<size_t>> groups_of;
  std::map<std::pair<size_t, size_t>, size_t> counts;
  for (size_t w = 0; w < windows.starts.size(); ++w) {
    groups_of[windows.classes[w]].insert(windows.groups[w]);
    ++counts[{windows.groups[w], windows.classes[w]}];
  }
  std::set<size_t> lone;
  for (const auto& [label, groups] : groups_of) {
    if (groups.size() < fewest_groups) lone.insert(groups.begin(), groups.end());
  }
  std::map<std::pair<size_t, size_t>, size_t> seen;
  size_t last_group = 0;
  size_t last_end = 0;
  windows.keep_if([&](size_t w) {
    const std::pair key(windows.groups[w], windows.classes[w]);
    const size_t stretch = lone.contains(key.first) ? seen[key]++ * kStretches / counts[key] : 0;
    windows.groups[w] = key.first * kStretches + stretch;
    if (windows.groups[w] != last_group && windows.starts[w] < last_end) return false;
    std::tie(last_group, last_end) = std::pair(windows.groups[w], windows.starts[w] + length);
    return true;
  });
  return !lone.empty();
}

/// Each class's groups are dealt round the folds in turn.
WindowTargets screened_targets(const Table& samples, const LogColumns& log,
                               const Windows& windows) {
  WindowTargets targets{windows.classes, {}, {}};
  std::set<std::pair<size_t, size_t>> by_class;
  for (size_t w = 0; w < windows.starts.size(); ++w)
    by_class.emplace(windows.classes[w], windows.groups[w]);
  std::map<size_t, size_t> folds;
  for (const auto& [label, group] : by_class) folds.emplace(group, folds.size() % kWindowFolds);
  for (const size_t group : windows.groups) targets.folds.push_back(folds[group]);
  if (log.schema.task == Task::classify) return targets;
  const Table means = targets_of(samples, log.schema, windows.starts, log.windowing.length);
  for (size_t c = 0; c < means.columns(); ++c)
    means.cells().read_numbers(c, 0, targets.numbers.emplace_back(means.rows()));
  return targets;
}

/// The network needs some of a limit of flash too.
size_t feature_count(const AutomaticMethod& method, size_t outputs, size_t windows) {
  constexpr size_t kCodeBytes = 1600;
  constexpr size_t kFewest = 4;
  const size_t flash = method.max_flash.value_or(SIZE_MAX);
  const size_t affordable = (flash - std::min(flash, kCodeBytes)) / (32 + 3 * outputs);
  return std::min(std::clamp(std::min(affordable, windows / 2), kFewest, kMostFeatures),
                  method.max_inputs.value_or(SIZE_MAX));
}

FeatureChoice grow_features(const Table& samples, const StoredSamples& stored, Windows windows,
                            const FitOptions& options, LogColumns& log) {
  Windowing& windowing = log.windowing;
  const size_t threads = options.hardware.thread_count();
  const size_t most = std::min(kMostScreenedWindows, kMostScreenedSamples / windowing.length + 200);
  // Evenly, but for a rare class, which keeps its share of a tenth of them.
  std::map<size_t, size_t> counts;
  for (const size_t own : windows.classes) ++counts[own];
  const size_t all = windows.starts.size();
  std::map<size_t, size_t> seen;
  windows.keep_if([&](size_t w) {
    const size_t count = counts[windows.classes[w]];
    const size_t wanted = std::max(count * most / all, most / 10 / counts.size() + 1);
    return seen[windows.classes[w]]++ * wanted % count < wanted;
  });
  const std::vector<WindowFeature> pool =
      feature_pool(windowing, kMostPool, Random(options.seed).fork("features"));
  const auto values = stored.measure(pool, windows.starts, threads);
  const WindowTargets targets = screened_targets(samples, log, windows);
  const size_t count =
      feature_count(std::get<AutomaticMethod>(options.method), log.schema.outputs(), all);
  FeatureChoice choice = choose_features(pool, values, targets, count, threads);
  if (choice.features.empty())
    throw InputError(samples.source() + ": the windows, or their targets, are all alike.");
  std::vector<std::vector<std::int16_t>> known;
  for (const size_t index : choice.features) {
    windowing.features.push_back(pool[index]);
    if (known.size() < kKnownFeatures) known.push_back(values[index]);
  }
  windowing.known = find_known_windows(known, targets);
  return choice;
}

/// All the windows chose the features, which flatters every held-out figure. A linear read-out
/// shows by how much.
void allow_for_choice(const FeatureChoice& choice, Fitted& fitted) {
  constexpr double kNotable = 0.02;
  const double gap = choice.honest_error - choice.flattered_error;
  if (!(gap > 0) || !fitted.report.estimates) return;
  Estimates& estimates = *fitted.report.estimates;
  const bool classifies = fitted.model.schema.task == Task::classify;
  const double ratio = choice.honest_error / std::max(choice.flattered_error, gap / 10);
  const auto allow = [&](double& error) {
    error = classifies ? std::min(error + gap, 1.0) : error * ratio;
  };
  const auto widen = [&](std::vector<Residuals>& all) {
    for (Residuals& residuals : all) std::ranges::for_each(residuals.quantiles, allow);
  };
  allow(estimates.error);
  allow(estimates.linear_error);
  if (estimates.teacher_error) allow(*estimates.teacher_error);
  std::ranges::for_each(estimates.errors, allow);
  widen(fitted.model.residuals);
  for (CurvePoint& point : fitted.model.curve) {
    allow(point.error);
    widen(point.residuals);
  }
  // These have no such correction.
  if (gap < kNotable * (classifies ? 1 : choice.honest_error)) return;
  estimates.log_loss = estimates.auc = estimates.loss = std::nullopt;
  estimates.recalls.clear();
}

}  // namespace

Fitted fit_windows(const Table& given, const FitOptions& options,
                   const std::function<Fitted(const Table&, const FitOptions&,
                                              const std::function<void(Schema&)>&)>& fit_table) {
  constexpr size_t kFewestWindows = 10;
  const auto start = std::chrono::steady_clock::now();
  check_options(options);
  Table samples = with_missing_marks(given, options.roles.missing);
  LogColumns log = find_log_columns(samples, options);
  samples = with_column_marks(with_durations(samples, log.schema.units), log.schema.column_marks);
  const Windowing& windowing = log.windowing;
  FitOptions own = options;
  own.window.reset();
  auto& method = std::get<AutomaticMethod>(own.method);

  const std::vector<Stretch> stretches = stretches_in(samples, windowing);
  std::vector<size_t> naming;
  for (const auto& name : {method.groups ? method.groups : windowing.recording,
                           method.groups || !samples.cells().position(kFileColumn)
                               ? std::nullopt
                               : std::optional<std::string>(kFileColumn)}) {
    if (name) naming.push_back(samples.find(*name));
  }
  Windows windows = labelled_windows(samples, log, stretches, naming);
  const bool cut =
      cut_lone_groups(windows, windowing.length, log.schema.task == Task::classify ? 2 : 3);
  if (windows.starts.size() < kFewestWindows) {
    throw InputError(
        fmt::format("{}: its recordings give {} labelled window(s) of {} rows, and a fit needs {}.",
                    samples.source(), windows.starts.size(), windowing.length, kFewestWindows));
  }
  const std::set<size_t> present(windows.classes.begin(), windows.classes.end());
  for (size_t c = 0; c < log.schema.classes.size() && options.on_warning; ++c) {
    if (!present.contains(c)) {
      options.on_warning(fmt::format("The class {:?} fills no window, and is not learned.",
                                     log.schema.classes[c]));
    }
  }
  const StoredSamples stored(samples, windowing.channels, stretches, options.on_warning);
  const FeatureChoice choice = grow_features(samples, stored, windows, options, log);

  Table table = targets_of(samples, log.schema, windows.starts, windowing.length);
  add_features(table, windowing.features,
               stored.measure(windowing.features, windows.starts, options.hardware.thread_count()));
  own.roles = {.targets = log.schema.target_columns(),
               .task = log.schema.task,
               .class_order = options.roles.class_order,
               .keep_last_row = true};
  for (const std::string& name : own.roles.targets) {
    if (std::ranges::count(options.roles.categories, name) > 0)
      own.roles.categories.push_back(name);
  }
  for (const WindowFeature& feature : windowing.features) own.roles.kept.push_back(feature.name);
  if (method.weights)
    add_means(table, samples, samples.find(*method.weights), windows.starts, windowing.length);
  const std::string reason = method.groups ? "--groups was given"
                             : cut ? "a lone recording is cut into stretches that share no sample"
                                   : "each is a recording";
  method.groups.reset();
  if (!method.validation && !method.shuffle) {
    method.groups = kGroupColumn;
    table.add_column(kGroupColumn, {windows.groups.begin(), windows.groups.end()});
  }
  const auto complete = [&](Schema& schema) {
    schema.windowing = windowing;
    schema.missing_marks = options.roles.missing;
    schema.column_marks = log.schema.column_marks;
    schema.units = log.schema.units;
  };
  // The user's own files are read by the log's columns.
  const auto for_logs = [&](Schema schema) {
    schema.columns = given.cells().names();
    std::erase(schema.columns, kFileColumn);
    schema.offered_columns.clear();
    return schema;
  };
  if (options.on_schema)
    own.on_schema = [&](const Schema& schema) { options.on_schema(for_logs(schema)); };
  if (method.validation) {
    Schema schema = for_logs(log.schema);
    complete(schema);
    schema.inputs = {{windowing.features[0].name}};
    const Table validation = conformed(schema, *method.validation, options.on_warning);
    method.validation = validation;
    if (method.weights)
      method.validation->add_column(*method.weights, std::vector(validation.rows(), 1.0));
  }
  const auto elapsed = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  if (method.max_seconds)
    *method.max_seconds = std::max(*method.max_seconds - elapsed(), *method.max_seconds / 4);

  Fitted fitted = fit_table(table, own, complete);
  fitted.model.schema = for_logs(fitted.model.schema);
  fitted.model.relations.clear();
  if (method.groups && fitted.report.estimates) fitted.report.estimates->validation_reason = reason;
  if (!method.validation) allow_for_choice(choice, fitted);
  fitted.report.seconds = elapsed();
  return fitted;
}

}  // namespace growmlp
