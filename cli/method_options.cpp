#include "method_options.hpp"

#include "growmlp/error.hpp"
#include "option_kinds.hpp"

namespace growmlp::cli {

MethodOptions::MethodOptions(CLI::App& fit, Arguments& arguments) : arguments_(arguments) {
  add_choice<std::string>(
      fit, "--method", method_,
      {{"auto", "auto"}, {"iro", "iro"}, {"di", "di"}, {"backprop", "backprop"}},
      "Default: auto, which needs no option. The others follow the papers");
  add_automatic(fit);
  add_shared(fit);
  add_growth(fit);
  add_stopping(fit);
  add_identification(fit);
  add_descent(fit);
}

CLI::Option* MethodOptions::only_for(const std::vector<std::string>& methods, CLI::Option* option) {
  const std::string needs = fmt::format("--method {}", fmt::join(methods, " or "));
  only_with(option, needs, [this, methods] { return std::ranges::count(methods, method_) > 0; });
  return option->group(fmt::format("With {}", needs));
}

void MethodOptions::only_with(CLI::Option* option, std::string needs, std::function<bool()> holds) {
  rules_.push_back({option, std::move(needs), std::move(holds)});
}

void MethodOptions::add_automatic(CLI::App& fit) {
  const auto automatic = [this](CLI::Option* option) { return only_for({"auto"}, option); };
  automatic(
      add_count(fit, "--max-parameters", automatic_.max_parameters, "The most weights and biases"));
  automatic(add_number(fit, "--max-time", automatic_.max_seconds,
                       "Keep the best network after this many seconds"));
  automatic(
      add_count(fit, "--max-inputs", automatic_.max_inputs, "Keep only the most useful columns"));
  automatic(fit.add_option("--weights", automatic_.weights, "A column of row weights"))
      ->type_name("COL");
  automatic(
      fit.add_flag("--balanced", automatic_.balanced, "Give each class the same total weight"));
  automatic(fit.add_option("--groups", automatic_.groups,
                           "A column of groups that validation must not split"))
      ->type_name("COL");
  automatic(
      fit.add_option("--validation", arguments_.validation, "Validate on this file, not on folds"))
      ->type_name("FILE");
  automatic(fit.add_option("--checkpoint", automatic_.checkpoint,
                           "Keep progress in this file, and resume from it"))
      ->type_name("FILE");
}

void MethodOptions::add_shared(CLI::App& fit) {
  Choices<Activation> activations;
  for (const std::string_view name : kActivationNames) {
    activations.emplace_back(name, static_cast<Activation>(activations.size()));
  }
  only_for(
      {"iro", "di", "backprop"},
      add_choice(
          fit, "--activation",
          [this](Activation a) { iro_.activation = di_.activation = backprop_.activation = a; },
          activations, "Of the hidden units (default: tanh)"));
  only_for({"iro", "di"}, fit.add_flag_callback(
                              "--shortcuts", [this] { iro_.shortcuts = di_.shortcuts = true; },
                              "Connect the inputs and all layers to the read-out"));
  only_for({"iro", "di"},
           add_count(
               fit, "--max-layers", [this](size_t n) { iro_.max_layers = di_.max_layers = n; },
               "Hidden layers (default: 1)"));
  only_for({"iro", "di"}, add_count(
                              fit, "--candidates",
                              [this](size_t n) { iro_.candidates.count = di_.candidates = n; },
                              "Random units or blocks to choose each new one from (default: 1)"));
  auto* share = only_for(
      {"iro", "di"},
      add_number(
          fit, "--validation-share",
          [this](double x) { iro_.validation_share = di_.validation_share = x; },
          "Rows held out to stop growth (default: 0.25), or to choose DI's depth (default: 0)"));
  only_with(share, "--stop-on validation",
            [this] { return method_ != "iro" || iro_.stop_on == IroMethod::StopOn::validation; });
  only_for(
      {"iro", "backprop"},
      add_choice<Optimiser>(
          fit, "--optimiser", [this](Optimiser o) { iro_.optimiser = backprop_.optimiser = o; },
          {{"bfgs", Optimiser::bfgs},
           {"lbfgs", Optimiser::lbfgs},
           {"evolution", Optimiser::evolution},
           {"batched-evolution", Optimiser::batched_evolution},
           {"levenberg-marquardt", Optimiser::levenberg_marquardt},
           {"momentum", Optimiser::momentum}},
          "Default: bfgs for iro, momentum for backprop"));
  only_for({"iro", "backprop"},
           add_number(
               fit, "--decay", [this](double x) { iro_.decay = backprop_.decay = x; },
               "The penalty on squared weights (default: 0)"));
}

void MethodOptions::add_growth(CLI::App& fit) {
  using Iro = IroMethod;
  const auto iro = [this](CLI::Option* option) { return only_for({"iro"}, option); };
  iro(fit.add_flag("--cascade", iro_.cascade, "A new unit also reads the units before it"));
  iro(add_count(fit, "--layer-units", iro_.layer_units, "The most units in one layer"));
  iro(add_choice<Iro::Start>(
      fit, "--start", iro_.start,
      {{"random", Iro::Start::random}, {"discriminant", Iro::Start::discriminant}},
      "A layer's first units (default: random)"));
  only_with(iro(add_count(fit, "--start-units", iro_.start_units, "Default: 2")), "--start random",
            [this] { return iro_.start == Iro::Start::random; });
  iro(add_number(fit, "--shortest", iro_.candidates.shortest,
                 "Least length of a new unit's weights (default: 0.5)"));
  iro(add_number(fit, "--longest", iro_.candidates.longest, "Greatest length (default: 2)"));
  iro(add_count(fit, "--rivals", iro_.rivals, "Best candidates trained side by side (default: 1)"));
  iro(add_count(fit, "--lineages", iro_.lineages, "Independent growths in one batch (default: 1)"));
  iro(add_choice<Iro::Update>(fit, "--update", iro_.update,
                              {{"whole-layer", Iro::Update::whole_layer},
                               {"new-unit", Iro::Update::new_unit},
                               {"each-unit", Iro::Update::each_unit}},
                              "What is trained after a unit is added (default: whole-layer)"));
  only_with(iro(add_count(fit, "--sweeps", iro_.sweeps, "Turns for each unit (default: 3)")),
            "--update each-unit", [this] { return iro_.update == Iro::Update::each_unit; });
  only_with(iro(add_count(fit, "--population", iro_.population, "Of an evolution (default: 16)")),
            "an evolutionary --optimiser", [this] {
              return iro_.optimiser == Optimiser::evolution ||
                     iro_.optimiser == Optimiser::batched_evolution;
            });
  iro(add_count(fit, "--evaluations", iro_.evaluations,
                "The budget for each unit (default: 1000)"));
  iro(fit.add_flag("--free-outputs", iro_.free_outputs,
                   "Train the output weights, not solve for them"));
  iro(add_choice<Iro::ReadOut>(fit, "--read-out", iro_.read_out,
                               {{"least-squares", Iro::ReadOut::least_squares},
                                {"nearest-mean", Iro::ReadOut::nearest_mean}},
                               "For classes (default: least-squares)"));
}

void MethodOptions::add_stopping(CLI::App& fit) {
  using StopOn = IroMethod::StopOn;
  const auto iro = [this](CLI::Option* option) { return only_for({"iro"}, option); };
  iro(add_choice<StopOn>(fit, "--stop-on", iro_.stop_on,
                         {{"training", StopOn::training}, {"validation", StopOn::validation}},
                         "Whose criterion stops growth (default: training)"));
  iro(add_number(fit, "--min-gain", iro_.min_gain, "The least rise that counts (default: 0.001)"));
  iro(add_count(fit, "--patience", iro_.patience, "Units tried for such a rise (default: 5)"));
  iro(add_number(fit, "--goal", iro_.goal, "Stop at this criterion"));
  iro(fit.add_flag("--prune", iro_.prune, "Drop units after growing"));
  const auto prunes = [this] { return iro_.prune; };
  only_with(iro(add_number(fit, "--prune-tolerance", iro_.prune_tolerance,
                           "The fall in criterion that a removal may cause (default: 0.001)")),
            "--prune", prunes);
  only_with(iro(add_count(fit, "--prune-trials", iro_.prune_trials,
                          "Removals retrained side by side (default: 3)")),
            "--prune", prunes);
}

void MethodOptions::add_identification(CLI::App& fit) {
  using Di = DiMethod;
  const auto di = [this](CLI::Option* option) { return only_for({"di"}, option); };
  di(add_number(fit, "--tolerance", di_.tolerance, "How closely a row must match (default: 0.05)"));
  di(fit.add_flag("--tolerance-after", di_.tolerance_after, "Measure that after the activation"));
  di(add_number(fit, "--error-goal", di_.error_goal,
                "Sum of squared errors that ends it (default: 1e-9)"));
  di(fit.add_flag("--recompute", di_.recompute, "Refit units on all the rows that they cover"));
  di(add_choice<Di::Blocks>(fit, "--blocks", di_.blocks,
                            {{"random", Di::Blocks::random},
                             {"file-order", Di::Blocks::file_order},
                             {"nearest", Di::Blocks::nearest}},
                            "How a block's rows are drawn (default: random)"));
  di(add_choice<Di::Solver>(
      fit, "--solver", di_.solver,
      {{"factorisation", Di::Solver::factorisation}, {"lms", Di::Solver::least_mean_squares}},
      "For blocks (default: factorisation)"));
  di(fit.add_flag_callback(
      "--no-target-scaling", [this] { di_.scale_targets = false; },
      "The targets already lie between -1 and 1"));
  di(fit.add_flag("--linear-output", di_.linear_output, "No activation on the outputs"));
  di(add_number(fit, "--ridge", di_.ridge, "Of the read-out (default: by leave-one-out error)"));
  di(add_count(fit, "--keep-units", di_.keep_units, "Eliminate units down to this many"));
  di(fit.add_flag("--finish", finish_, "Finish with back-propagation"));
}

void MethodOptions::add_descent(CLI::App& fit) {
  Descent& descent = backprop_.descent;
  auto* epochs = add_count(fit, "--epochs", descent.epochs, "Default: 5000");
  auto* rate = add_number(fit, "--rate", descent.rate, "Default: 0.1");
  auto* momentum = add_number(fit, "--momentum", descent.momentum, "Default: 0.9");
  for (CLI::Option* option : {epochs, rate, momentum}) {
    only_with(only_for({"di", "backprop"}, option), "--finish",
              [this] { return method_ != "di" || finish_; });
  }
  for (CLI::Option* option : {rate, momentum}) {
    only_with(option, "--optimiser momentum",
              [this] { return backprop_.optimiser == Optimiser::momentum; });
  }
  only_for({"backprop"},
           fit.add_option("--from", arguments_.from, "Start from this model")->type_name("MODEL"));
  auto* hidden = add_names(fit, "--hidden", hidden_, "Units in each layer (default: 8)")
                     ->type_name("N[,N...]");
  auto* range = add_number(fit, "--initial-range", backprop_.initial_range,
                           "Of the random weights (default: 0.5)");
  for (CLI::Option* option : {only_for({"backprop"}, hidden), only_for({"backprop"}, range),
                              fit.get_option("--activation")}) {
    only_with(option, "a new network, not --from", [this] { return !arguments_.from; });
  }
}

Method MethodOptions::chosen() {
  for (const Rule& rule : rules_) {
    if (rule.option->count() == 0 || rule.holds()) continue;
    throw InputError(
        fmt::format("{} has a meaning only with {}.", rule.option->get_name(), rule.needs));
  }
  if (method_ == "iro") return iro_;
  if (method_ == "di") {
    if (finish_) di_.finish = backprop_.descent;
    return di_;
  }
  if (method_ == "auto") return automatic_;
  if (!hidden_.empty()) backprop_.hidden.clear();
  for (const std::string& units : hidden_) backprop_.hidden.push_back(to_count("--hidden", units));
  if (arguments_.from) backprop_.from = load_model(*arguments_.from);
  return backprop_;
}

}  // namespace growmlp::cli
