#include <fmt/format.h>

#include <fmt/ranges.h>
#include <atomic>
#include <map>

#include "commands.hpp"
#include "console.hpp"
#include "frontend/column_lists.hpp"
#include "frontend/prediction.hpp"
#include "frontend/process.hpp"

namespace growmlp::cli {
namespace {

constexpr const char* kFolderTarget = "class";

/// Meets a fault in the file now, and not after the fit.
Table read_test_table(const Schema& schema, const Arguments& arguments) {
  Table test = read_for(schema, {&arguments.test.value(), 1}, arguments.layout);
  check_scorable(schema, test, {Device::cpu, arguments.options.hardware.threads});
  return test;
}

/// With no --target, the names in a folder are its classes.
Table read_for_fit(std::span<const std::string> paths, const Arguments& arguments,
                   const Layout& layout) {
  Joining joining{.marks_files = arguments.window.has_value()};
  if (arguments.options.roles.targets.empty() && !arguments.from)
    joining.class_column = kFolderTarget;
  return read_files(paths, layout, joining);
}

void check_outputs(const Arguments& arguments) {
  const auto* automatic = std::get_if<AutomaticMethod>(&arguments.options.method);
  std::optional<std::string> checkpoint;
  if (automatic != nullptr && automatic->checkpoint) checkpoint = automatic->checkpoint->string();
  std::vector<std::string> tables = arguments.data;
  for (const auto& path : {arguments.test, arguments.validation}) {
    if (path) tables.push_back(*path);
  }
  for (const auto& output : {arguments.output, arguments.report, checkpoint}) {
    if (output) check_against_tables(*output, tables);
  }
  if (arguments.output) check_output(*arguments.output, {arguments.from, checkpoint});
  if (arguments.report)
    check_output(*arguments.report, {arguments.from, checkpoint, arguments.output});
  if (checkpoint) check_output(*checkpoint, {});
}

const char* explain(StopReason reason, const FitOptions& options) {
  const auto* iro = std::get_if<IroMethod>(&options.method);
  switch (reason) {
    case StopReason::no_held_out_gain: return "a larger network did not help on held-out rows";
    case StopReason::no_training_gain: return "the training rows' fit no longer improved";
    case StopReason::goal_reached: return "the goal was reached";
    case StopReason::unit_limit:
      return options.max_units ? "at the limit of units (--max-units)"
             : iro != nullptr && iro->layer_units
                 ? "at a layer's limit of units (--layer-units)"
                 : "at this method's default size; --max-units allows more";
    case StopReason::layer_limit: return "at the limit of layers (--max-layers)";
    case StopReason::training_ended: return "training used its epochs, or converged";
    case StopReason::parameter_limit:
      return "at the limit of size (--max-parameters or --max-flash)";
    case StopReason::time_limit: return "at the time limit (--max-time)";
    case StopReason::interrupted: break;
  }
  return "by Ctrl-C, with the best network so far";
}

const char* describe(Validation validation) {
  switch (validation) {
    case Validation::later_rows: return "on later rows";
    case Validation::blocks: return "on whole blocks";
    case Validation::groups: return "on whole groups";
    case Validation::given: return "on the given rows";
    case Validation::random: break;
  }
  return "on random rows";
}

std::atomic<bool> interrupted = false;

/// The lowest few, if there are many.
void print_recalls(const Schema& schema, std::span<const double> recalls) {
  constexpr size_t kMostShown = 10;
  std::multimap<double, std::string> ranked;
  for (size_t c = 0; c < recalls.size(); ++c) {
    if (!std::isnan(recalls[c])) ranked.emplace(recalls[c], schema.classes[c]);
  }
  std::vector<std::string> shown;
  for (const auto& [recall, label] : ranked)
    shown.push_back(fmt::format("{:.1f}% of {:?}", 100 * recall, label));
  shown.resize(std::min(shown.size(), kMostShown));
  if (shown.empty()) return;
  fmt::print("recall       {}{}\n", fmt::join(shown, ", "),
             ranked.size() > kMostShown ? ", and no less of the others" : "");
}

void print_estimates(const Schema& schema, const Estimates& estimates) {
  fmt::print("validated    {}, since {}\n", describe(estimates.validation),
             estimates.validation_reason);
  fmt::print("held out     {}\n", describe_held_out(schema, estimates));
  for (size_t c = 0; c < estimates.errors.size() && schema.targets.size() > 1; ++c) {
    fmt::print("             {} for {:?}\n", describe_error(schema, estimates.errors[c]),
               schema.targets[c].name);
  }
  if (estimates.loss && estimates.baseline_loss) {
    fmt::print("             {}, against a constant's {:.5g}\n",
               describe_loss(schema, *estimates.loss), *estimates.baseline_loss);
  }
  if (estimates.log_loss) {
    fmt::print("             log loss {:.4f}{}\n", *estimates.log_loss,
               estimates.auc ? fmt::format(", AUC {:.4f}", *estimates.auc) : "");
  }
  print_recalls(schema, estimates.recalls);
  if (estimates.shuffled_error) {
    fmt::print("shuffled     {}, on random rows, whose neighbours it has seen\n",
               describe_error(schema, *estimates.shuffled_error));
  }
}

void print_summary(const Fitted& fitted, const std::optional<Score>& test,
                   const Arguments& arguments) {
  const auto& [model, report] = fitted;
  const Schema& schema = model.schema;
  fmt::print("predicts     {}\n", describe_targets(model.schema));
  fmt::print("network      {}\n", describe_size(model));
  if (schema.windowing) fmt::print("windows      {}\n", describe_windows(model));
  fmt::print("fitted       {} {} in {:.2f} s on {}\n", report.rows,
             schema.windowing ? "windows" : "rows", report.seconds, report.device);
  const auto* automatic = std::get_if<AutomaticMethod>(&arguments.options.method);
  if (automatic == nullptr || !automatic->from)
    fmt::print("stopped      {}\n", explain(report.stop_reason, arguments.options));
  fmt::print("train error  {}\n", describe_error(schema, report.train_error));
  if (model.threshold != 0.5) fmt::print("threshold    {}\n", describe_threshold(model));
  if (report.estimates) print_estimates(schema, *report.estimates);
  if (const auto& repeated = report.cross_validated) {
    fmt::print("{:<12} {}, with a spread of {:.2g}\n",
               fmt::format("{} folds", arguments.options.cv.value()),
               describe_error(schema, repeated->error), repeated->spread);
  }
  if (test) {
    fmt::print("test error   {}{}\n", describe_error(schema, test->error),
               test->loss ? ", " + describe_loss(schema, *test->loss) : "");
  }
  fmt::print("model        {}\n", arguments.output.value_or("not saved; add -o FILE to keep it"));
}

}  // namespace

void run_fit(const Arguments& arguments) {
  const Cluster* cluster = arguments.options.cluster;
  // Under MPI, only the first process writes anything.
  const bool writes = cluster == nullptr || cluster->rank() == 0;
  if (writes) check_outputs(arguments);
  const auto* method = std::get_if<AutomaticMethod>(&arguments.options.method);
  const bool folders = std::ranges::all_of(arguments.data, [](const std::string& path) {
    return std::filesystem::is_directory(path_of(path));
  });
  const Table table = folders && method != nullptr && method->from
                          ? read_for(method->from->schema, arguments.data, arguments.layout)
                          : read_for_fit(arguments.data, arguments, arguments.layout);
  std::optional<Table> test_table;

  const ProgressBar bar(writes && !arguments.quiet);
  FitOptions options = arguments.options;
  if (options.roles.targets.empty() && !arguments.from && folders)
    options.roles.targets = {kFolderTarget};
  resolve_column_lists(options, table);
  options.on_schema = [&](const Schema& schema) {
    if (arguments.test && writes) test_table = read_test_table(schema, arguments);
  };
  options.on_progress = [&](const Progress& progress) { bar.show(progress); };
  options.on_warning = [&](const std::string& message) {
    bar.erase();
    warn(message);
  };
  if (auto* automatic = std::get_if<AutomaticMethod>(&options.method)) {
    if (arguments.validation) {
      Layout layout = arguments.layout;
      if (std::ranges::none_of(table.cells().names(), reads_as_number))
        layout.expected = table.cells().names();
      automatic->validation = read_for_fit({&*arguments.validation, 1}, arguments, layout);
    }
    // mpirun takes Ctrl-C itself.
    if (cluster == nullptr) {
      automatic->interrupted = [] { return interrupted.load(); };
      os::catch_one_interrupt(interrupted);
    }
  }
  const Fitted fitted = fit(table, options);
  bar.erase();
  if (!writes) return;
  if (arguments.output) save_model(fitted.model, path_of(*arguments.output));

  std::optional<Score> test;
  if (test_table) test = score(fitted.model, *test_table, options.hardware, warn);
  if (arguments.report)
    write_report(fitted, test_table.value_or(table), path_of(*arguments.report));
  if (arguments.json) {
    fmt::print("{}\n", summary_json(fitted, test));
  } else {
    print_summary(fitted, test, arguments);
  }
}

}  // namespace growmlp::cli
