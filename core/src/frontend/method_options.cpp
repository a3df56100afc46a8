#include "frontend/method_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "engine/losses.hpp"
#include "frontend/column_lists.hpp"
#include "growmlp/error.hpp"
#include "support/files.hpp"
#include "support/numbers.hpp"

namespace growmlp {

struct MethodDraft {
  std::string method;
  AutomaticMethod automatic{};
  IroMethod iro{};
  DiMethod di{};
  BackpropMethod backprop{};
  bool no_target_scaling = false;
  bool finishes = false;
  std::optional<std::filesystem::path> from{};

  template <class Part>
  Part& part() {
    return std::get<Part&>(
        std::tie(*this, automatic, iro, iro.candidates, di, backprop, backprop.descent));
  }
};

namespace {

using Draft = MethodDraft;
using Auto = AutomaticMethod;
using Iro = IroMethod;
using Di = DiMethod;
using Backprop = BackpropMethod;

/// How a field of each type is written.
template <class Enum>
struct Form {
  static std::string name() { return alternatives(names_of(Enum{})); }
  static Enum read(const Typed& typed) { return typed.choice<Enum>(); }
};
template <class Value>
struct Form<std::optional<Value>> : Form<Value> {};
template <>
struct Form<bool> {
  static std::string name() { return ""; }
  static bool read(const Typed& typed) { return typed.index_in({"false", "true"}) == 1; }
};
template <>
struct Form<size_t> {
  static std::string name() { return "N"; }
  static size_t read(const Typed& typed) { return typed.count(); }
};
template <>
struct Form<double> {
  static std::string name() { return "X"; }
  static double read(const Typed& typed) { return typed.number(); }
};
template <>
struct Form<std::string> {
  static std::string name() { return "COL"; }
  static std::string read(const Typed& typed) { return typed.text; }
};
template <>
struct Form<std::filesystem::path> {
  static std::string name() { return "FILE"; }
  static std::filesystem::path read(const Typed& typed) { return path_of(typed.text); }
};
template <>
struct Form<std::vector<std::string>> {
  static std::string name() { return "COL[,COL...]"; }
  static std::vector<std::string> read(const Typed& typed) { return split_lists({&typed.text, 1}); }
};
template <>
struct Form<Loss> {
  static std::string name() {
    return "auto|squared|absolute|relative|poisson|tweedie[:P]|quantile:Q";
  }
  static std::optional<Loss> read(const Typed& typed) {
    const std::optional<Loss> loss = loss_named(typed.text);
    if (loss || typed.text == "auto") return loss;
    throw InputError(
        fmt::format("{}: {} is not one of {}, where P is between 1 and 2, and Q between 0 and 1.",
                    typed.flag, typed.text, name()));
  }
};
template <>
struct Form<std::variant<double, ThresholdRule>> {
  static std::string name() { return "P|f1|balanced"; }
  static std::variant<double, ThresholdRule> read(const Typed& typed) {
    if (const std::optional<double> value = parse_number(typed.text)) return *value;
    return typed.choice<ThresholdRule>();
  }
};
template <>
struct Form<std::vector<size_t>> {
  static std::string name() { return "N[,N...]"; }
  static std::vector<size_t> read(const Typed& typed) {
    std::vector<size_t> counts;
    for (const std::string& item : Form<std::vector<std::string>>::read(typed))
      counts.push_back(Typed{typed.flag, item}.count());
    return counts;
  }
};

/// Reads a value in the form of the first field, into all of them.
template <class... Values, class... Parts>
MethodOption::Reader sets(Values Parts::*... fields) {
  using First = Form<std::tuple_element_t<0, std::tuple<Values...>>>;
  return {First::name(), [=](Draft& draft, const Typed& typed) {
            ((draft.part<Parts>().*fields = First::read(typed)), ...);
          }};
}

Bounds read_range(const Typed& typed) {
  const size_t colon = typed.text.find(':');
  if (colon == std::string::npos) {
    throw InputError(
        fmt::format("{}: {} is not a range such as 0:1 or 0:.", typed.flag, typed.text));
  }
  const auto end = [&](const std::string& text, double open) {
    return text.empty() ? open : Typed{typed.flag, text}.number();
  };
  return {end(typed.text.substr(0, colon), -HUGE_VAL), end(typed.text.substr(colon + 1), HUGE_VAL)};
}

/// A target's name may hold commas, so an item ends only at a range.
void read_bounds(Draft& draft, const Typed& typed) {
  const std::vector<std::string> pieces = split_lists({&typed.text, 1});
  std::string item;
  for (const std::string& piece : pieces) {
    item += piece;
    if (piece.find(':') == std::string::npos && &piece != &pieces.back()) {
      item += ',';
      continue;
    }
    const size_t equals = item.rfind('=');
    Bounds& bounds = equals == std::string::npos
                         ? draft.automatic.bounds
                         : draft.automatic.by_target[item.substr(0, equals)].bounds;
    bounds = read_range({typed.flag, item.substr(equals + 1)});
    item.clear();
  }
}

std::vector<MethodOption> list_options() {
  using Condition = MethodOption::Condition;
  const Condition new_network{"a new network, not --from",
                              [](const Draft& draft) { return !draft.from; }};
  const Condition validates{"--stop-on validation", [](const Draft& draft) {
                              return draft.method != "iro" ||
                                     draft.iro.stop_on == Iro::StopOn::validation;
                            }};
  const Condition starts_at_random{
      "--start random", [](const Draft& draft) { return draft.iro.start == Iro::Start::random; }};
  const Condition sweeps{"--update each-unit", [](const Draft& draft) {
                           return draft.iro.update == Iro::Update::each_unit;
                         }};
  const Condition evolves{"an evolutionary --optimiser", [](const Draft& draft) {
                            return draft.iro.optimiser == Optimiser::evolution ||
                                   draft.iro.optimiser == Optimiser::batched_evolution;
                          }};
  const Condition limits_flash{
      "--max-flash", [](const Draft& draft) { return draft.automatic.max_flash.has_value(); }};
  const Condition prunes{"--prune or --prune-weights", [](const Draft& draft) {
                           return draft.iro.prune || draft.iro.prune_weights;
                         }};
  const Condition descends{
      "--finish", [](const Draft& draft) { return draft.method != "di" || draft.finishes; }};
  const Condition has_rate{"--optimiser momentum", [](const Draft& draft) {
                             return draft.backprop.optimiser == Optimiser::momentum;
                           }};
  return {
      {"--effort", {"auto"}, sets(&Auto::effort), "How much to search (default: normal)"},
      {"--max-parameters",
       {"auto"},
       sets(&Auto::max_parameters),
       "The most weights, biases and knots"},
      {"--max-error",
       {"auto"},
       sets(&Auto::max_error),
       "Keep the smallest network with at most this held-out error"},
      {"--max-flash",
       {"auto"},
       sets(&Auto::max_flash),
       "The most bytes of flash that the C header may take"},
      {"--flash-precision",
       {"auto"},
       sets(&Auto::flash_type),
       "The export that --max-flash is for (default: i16)",
       {limits_flash}},
      {"--max-time",
       {"auto"},
       sets(&Auto::max_seconds),
       "Keep the best network after this many seconds"},
      {"--max-inputs", {"auto"}, sets(&Auto::max_inputs), "Keep only the most useful columns"},
      {"--order",
       {"auto"},
       sets(&Auto::order),
       "Hold out later rows, by this column or by \"rows\""},
      {"--shuffle",
       {"auto"},
       sets(&Auto::shuffle),
       "The rows are independent: hold them out at random"},
      {"--increasing",
       {"auto"},
       sets(&Auto::increasing),
       "Predictions never fall as these rise. TARGET=COL is for one target"},
      {"--decreasing",
       {"auto"},
       sets(&Auto::decreasing),
       "Predictions never rise as these rise. TARGET=COL is for one target"},
      {"--bounds",
       {"auto"},
       {"[TARGET=]LOW:HIGH[,...]", read_bounds},
       "Of the predictions. Either end may be left out"},
      {"--loss",
       {"auto"},
       sets(&Auto::loss),
       "Default: auto, which gives counts and mostly-zero amounts losses of their own"},
      {"--exposure", {"auto"}, sets(&Auto::exposure), "The prediction is a rate times this column"},
      {"--threshold",
       {"auto"},
       sets(&Auto::threshold),
       "The probability above which the second of two classes is predicted"},
      {"--weights", {"auto"}, sets(&Auto::weights), "A column of row weights"},
      {"--balanced", {"auto"}, sets(&Auto::balanced), "Give each class the same total weight"},
      {"--groups",
       {"auto"},
       sets(&Auto::groups),
       "A column of groups that validation must not split"},
      {"--checkpoint",
       {"auto"},
       sets(&Auto::checkpoint),
       "Keep progress in this file, and resume from it"},
      {"--activation",
       {"auto", "iro", "di", "backprop"},
       sets(&Auto::activation, &Iro::activation, &Di::activation, &Backprop::activation),
       "Of the hidden units (default: tanh, or for auto whichever is best)",
       {new_network}},
      {"--shortcuts",
       {"iro", "di"},
       sets(&Iro::shortcuts, &Di::shortcuts),
       "Connect the inputs and all layers to the read-out"},
      {"--max-layers",
       {"iro", "di"},
       sets(&Iro::max_layers, &Di::max_layers),
       "Hidden layers (default: 1)"},
      {"--candidates",
       {"iro", "di"},
       sets(&Candidates::count, &Di::candidates),
       "Random units or blocks to choose each new one from (default: 1)"},
      {"--validation-share",
       {"iro", "di"},
       sets(&Iro::validation_share, &Di::validation_share),
       "Rows held out to stop growth (default: 0.25), or to choose DI's depth (default: 0)",
       {validates}},
      {"--optimiser",
       {"iro", "backprop"},
       sets(&Iro::optimiser, &Backprop::optimiser),
       "Default: bfgs for iro, momentum for backprop"},
      {"--decay",
       {"iro", "backprop"},
       sets(&Iro::decay, &Backprop::decay),
       "The penalty on squared weights (default: 0)"},
      {"--criterion", {"iro"}, sets(&Iro::criterion), "What training maximises (default: j1)"},
      {"--cascade", {"iro"}, sets(&Iro::cascade), "A new unit also reads the units before it"},
      {"--layer-units", {"iro"}, sets(&Iro::layer_units), "The most units in one layer"},
      {"--start", {"iro"}, sets(&Iro::start), "A layer's first units (default: random)"},
      {"--start-units", {"iro"}, sets(&Iro::start_units), "Default: 2", {starts_at_random}},
      {"--shortest",
       {"iro"},
       sets(&Candidates::shortest),
       "Least length of a new unit's weights (default: 0.5)"},
      {"--longest", {"iro"}, sets(&Candidates::longest), "Greatest length (default: 2)"},
      {"--rivals",
       {"iro"},
       sets(&Iro::rivals),
       "Best candidates trained side by side (default: 1)"},
      {"--lineages",
       {"iro"},
       sets(&Iro::lineages),
       "Independent growths in one batch (default: 1)"},
      {"--update",
       {"iro"},
       sets(&Iro::update),
       "What is trained after a unit is added (default: whole-layer)"},
      {"--sweeps", {"iro"}, sets(&Iro::sweeps), "Turns for each unit (default: 3)", {sweeps}},
      {"--population", {"iro"}, sets(&Iro::population), "Of an evolution (default: 16)", {evolves}},
      {"--evaluations",
       {"iro"},
       sets(&Iro::evaluations),
       "The budget for each unit (default: 1000)"},
      {"--free-outputs",
       {"iro"},
       sets(&Iro::free_outputs),
       "Train the output weights, not solve for them"},
      {"--read-out", {"iro"}, sets(&Iro::read_out), "For classes (default: least-squares)"},
      {"--stop-on",
       {"iro"},
       sets(&Iro::stop_on),
       "Whose criterion stops growth (default: training)"},
      {"--min-gain", {"iro"}, sets(&Iro::min_gain), "The least rise that counts (default: 0.001)"},
      {"--patience", {"iro"}, sets(&Iro::patience), "Units tried for such a rise (default: 5)"},
      {"--goal", {"iro"}, sets(&Iro::goal), "Stop at this criterion"},
      {"--prune", {"iro"}, sets(&Iro::prune), "Drop units after growing"},
      {"--prune-weights", {"iro"}, sets(&Iro::prune_weights), "Then drop single weights"},
      {"--prune-tolerance",
       {"iro"},
       sets(&Iro::prune_tolerance),
       "The fall in criterion that a removal may cause (default: 0.001)",
       {prunes}},
      {"--prune-trials",
       {"iro"},
       sets(&Iro::prune_trials),
       "Removals retrained side by side (default: 3)",
       {prunes}},
      {"--tolerance", {"di"}, sets(&Di::tolerance), "How closely a row must match (default: 0.05)"},
      {"--tolerance-after",
       {"di"},
       sets(&Di::tolerance_after),
       "Measure that after the activation"},
      {"--error-goal",
       {"di"},
       sets(&Di::error_goal),
       "Sum of squared errors that ends it (default: 1e-9)"},
      {"--recompute", {"di"}, sets(&Di::recompute), "Refit units on all the rows that they cover"},
      {"--blocks", {"di"}, sets(&Di::blocks), "How a block's rows are drawn (default: random)"},
      {"--solver", {"di"}, sets(&Di::solver), "For blocks (default: factorisation)"},
      {"--no-target-scaling",
       {"di"},
       sets(&Draft::no_target_scaling),
       "The targets already lie between -1 and 1"},
      {"--linear-output", {"di"}, sets(&Di::linear_output), "No activation on the outputs"},
      {"--ridge", {"di"}, sets(&Di::ridge), "Of the read-out (default: by leave-one-out error)"},
      {"--keep-units", {"di"}, sets(&Di::keep_units), "Eliminate units down to this many"},
      {"--finish", {"di"}, sets(&Draft::finishes), "Finish with back-propagation"},
      {"--epochs", {"di", "backprop"}, sets(&Descent::epochs), "Default: 5000", {descends}},
      {"--rate", {"di", "backprop"}, sets(&Descent::rate), "Default: 0.1", {descends, has_rate}},
      {"--momentum",
       {"di", "backprop"},
       sets(&Descent::momentum),
       "Default: 0.9",
       {descends, has_rate}},
      {"--from", {"auto", "backprop"}, sets(&Draft::from), "Start from this model"},
      {"--hidden",
       {"backprop"},
       sets(&Backprop::hidden),
       "Units in each layer (default: 8)",
       {new_network}},
      {"--initial-range",
       {"iro", "backprop"},
       sets(&Iro::initial_range, &Backprop::initial_range),
       "Of uniform random weights (default: 0.5 for backprop). For iro, on unscaled inputs",
       {new_network}},
  };
}

const MethodOption& find_option(const std::string& flag) {
  const auto found = std::ranges::find(method_options(), flag, &MethodOption::flag);
  if (found == method_options().end())
    throw InputError(fmt::format("No method has the option {}.", flag));
  return *found;
}

}  // namespace

std::string MethodOption::scope() const {
  return fmt::format("--method {}", fmt::join(methods, " or "));
}

Names method_names() { return {"auto", "iro", "di", "backprop"}; }

const std::vector<MethodOption>& method_options() {
  static const std::vector<MethodOption> options = list_options();
  return options;
}

Method make_method(const std::string& name, const std::map<std::string, std::string>& given) {
  Draft draft{method_names()[Typed{"--method", name}.index_in(method_names())]};
  for (const auto& [flag, text] : given) find_option(flag).reader.read(draft, {flag, text});
  for (const auto& entry : given) {
    const MethodOption& option = find_option(entry.first);
    const auto require = [&](bool holds, const std::string& needs) {
      if (!holds)
        throw InputError(fmt::format("{} has a meaning only with {}.", option.flag, needs));
    };
    require(std::ranges::count(option.methods, name) > 0, option.scope());
    for (const auto& [needs, holds] : option.conditions) require(holds(draft), needs);
  }
  if (name == "auto" && draft.from) draft.automatic.from = load_model(*draft.from);
  if (name == "auto") return draft.automatic;
  if (name == "iro") return draft.iro;
  if (name == "di") {
    draft.di.scale_targets = !draft.no_target_scaling;
    if (draft.finishes) draft.di.finish = draft.backprop.descent;
    return draft.di;
  }
  if (draft.from) draft.backprop.from = load_model(*draft.from);
  return draft.backprop;
}

}  // namespace growmlp
