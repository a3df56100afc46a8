#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "fit.hpp"

namespace growmlp::cli {
namespace {

/// Meets a fault in the file now, and not after the fit.
Table read_test_table(const Schema& schema, const Arguments& arguments) {
  Table test = read_for(schema, arguments.test.value(), arguments.layout);
  const Network blank(Architecture(schema.inputs.size(), {{schema.outputs(), Activation::linear}}));
  score({schema, blank}, test, {Device::cpu, arguments.options.hardware.threads});
  return test;
}

void check_outputs(const Arguments& arguments) {
  const auto* automatic = std::get_if<AutomaticMethod>(&arguments.options.method);
  std::optional<std::string> checkpoint;
  if (automatic != nullptr && automatic->checkpoint) checkpoint = automatic->checkpoint->string();
  if (arguments.output)
    check_output(*arguments.output, {arguments.data, arguments.test, arguments.from,
                                     arguments.validation, checkpoint});
  if (checkpoint) check_output(*checkpoint, {arguments.data, arguments.test, arguments.validation});
}

nlohmann::ordered_json to_json(const GrowthStep& step) {
  nlohmann::ordered_json json{{"step", step.pruning ? "prune" : "grow"},
                              {"layer", step.layer},
                              {"units", step.units},
                              {"parameters", step.parameters},
                              {"criterion", step.criterion}};
  if (step.held_out_criterion) json["held_out_criterion"] = *step.held_out_criterion;
  if (step.recomputed_criterion) json["recomputed_criterion"] = *step.recomputed_criterion;
  return json;
}

void print_json(const Fitted& fitted, const std::optional<Score>& test) {
  const auto& [model, report] = fitted;
  nlohmann::ordered_json json{{"task", name_of(model.schema.task)},
                              {"rows", report.rows},
                              {"hidden", model.network.shape.hidden_sizes()},
                              {"parameters", model.network.shape.parameter_count()},
                              {"device", report.device},
                              {"seconds", report.seconds},
                              {"stop_reason", name_of(report.stop_reason)},
                              {"train_error", report.train_error}};
  if (test) json["test_error"] = test->error;
  if (report.estimates) {
    json["estimated_error"] = report.estimates->error;
    json["linear_error"] = report.estimates->linear_error;
    if (report.estimates->log_loss) json["estimated_log_loss"] = *report.estimates->log_loss;
  }
  for (const GrowthStep& step : report.history) json["history"].push_back(to_json(step));
  fmt::print("{}\n", json.dump());
}

const char* explain(StopReason reason) {
  switch (reason) {
    case StopReason::no_held_out_gain: return "more units did not help on held-out rows";
    case StopReason::no_training_gain: return "the training rows' fit no longer improved";
    case StopReason::goal_reached: return "the goal was reached";
    case StopReason::unit_limit: return "at the limit of units (--max-units)";
    case StopReason::layer_limit: return "at the limit of layers (--max-layers)";
    case StopReason::training_ended: return "training used its epochs, or converged";
    case StopReason::parameter_limit: return "at the limit of parameters (--max-parameters)";
    case StopReason::time_limit: return "at the time limit (--max-time)";
    case StopReason::interrupted: break;
  }
  return "by Ctrl-C, with the best network so far";
}

std::atomic<bool> interrupted = false;

/// The first Ctrl-C ends the search, and a second one the program.
void catch_one_interrupt() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

void print_summary(const Fitted& fitted, const std::optional<Score>& test,
                   const Arguments& arguments) {
  const auto& [model, report] = fitted;
  const Task task = model.schema.task;
  fmt::print("network      {}\n", describe_size(model.network.shape));
  fmt::print("fitted       {} rows in {:.2f} s on {}\n", report.rows, report.seconds,
             report.device);
  fmt::print("stopped      {}\n", explain(report.stop_reason));
  fmt::print("train error  {}\n", describe_error(task, report.train_error));
  if (const auto& estimates = report.estimates) {
    fmt::print("held out     {}{}, against a linear model's {}\n",
               describe_error(task, estimates->error),
               estimates->log_loss ? fmt::format(" (log loss {:.4f})", *estimates->log_loss) : "",
               describe_error(task, estimates->linear_error));
  }
  if (test) fmt::print("test error   {}\n", describe_error(task, test->error));
  fmt::print("model        {}\n", arguments.output.value_or("not saved; add -o FILE to keep it"));
}

}  // namespace

void run_fit(const Arguments& arguments) {
  const bool writes = arguments.cluster == nullptr || arguments.cluster->rank() == 0;
  if (writes) check_outputs(arguments);
  const Table table = read_table(arguments.data, arguments.layout, warn);
  std::optional<Table> test_table;
  const auto on_schema = [&](const Schema& schema) {
    if (arguments.test && writes) test_table = read_test_table(schema, arguments);
  };

  const ProgressBar bar(writes && !arguments.quiet);
  FitOptions options = arguments.options;
  options.on_progress = [&](const Progress& progress) { bar.show(progress); };
  options.on_warning = [&](const std::string& message) {
    bar.erase();
    warn(message);
  };
  if (auto* automatic = std::get_if<AutomaticMethod>(&options.method)) {
    if (arguments.validation)
      automatic->validation = read_table(*arguments.validation, arguments.layout, warn);
    // mpirun takes Ctrl-C itself.
    if (arguments.cluster == nullptr) {
      automatic->interrupted = [] { return interrupted.load(); };
      catch_one_interrupt();
    }
  }
  const Fitted fitted = fit_with({nullptr, arguments.cluster, on_schema}, table, options);
  bar.erase();
  if (!writes) return;
  if (arguments.output) save_model(fitted.model, *arguments.output);

  std::optional<Score> test;
  if (test_table) test = score(fitted.model, *test_table, options.hardware, warn);
  if (arguments.json) {
    print_json(fitted, test);
  } else {
    print_summary(fitted, test, arguments);
  }
}

}  // namespace growmlp::cli
