#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "frontend/coefficients.hpp"
#include "frontend/column_lists.hpp"
#include "frontend/summary.hpp"
#include "frontend/values.hpp"
#include "growmlp/error.hpp"
#include "growmlp/explain.hpp"

namespace growmlp::cli {
namespace {

void print_variables(std::string_view heading, const std::vector<Variable>& variables) {
  fmt::print("{}\n", heading);
  for (const Variable& variable : variables) {
    std::string name = fmt::format("{:?}", variable.name);
    if (const auto& table = variable.table) {
      fmt::print("  {:<28} number {} of its level, which {} of {} levels have\n", name,
                 variable.entry + 1, table->own_levels(), table->levels.size());
      continue;
    }
    if (variable.kind == Variable::Kind::level) name += fmt::format(" is {:?}", variable.level);
    if (variable.kind == Variable::Kind::missing) name += " is missing";
    fmt::print("  {:<28} offset {:<12.6g} spread {:.6g}", name, variable.offset, variable.spread);
    if (const auto& asinh = variable.asinh)
      fmt::print(", after asinh((x - {:.6g}) / {:.6g})", asinh->centre, asinh->width);
    for (const int way : variable.directions)
      fmt::print(", {}", way > 0 ? "increasing" : way < 0 ? "decreasing" : "free");
    if (variable.bounds != Bounds{})
      fmt::print(", bounds {} to {}", variable.bounds.low, variable.bounds.high);
    if (variable.curve) fmt::print(", then a curve of {} knots", variable.curve->knots.size());
    fmt::print("\n");
  }
}

void print_importances(const Model& model) {
  const auto [columns, shares] = column_importances(model);
  std::multimap<double, std::string, std::greater<>> ranked;
  std::vector<std::string> unused;
  const std::vector<std::string> read = columns_read(model);
  for (size_t c = 0; c < columns.size(); ++c) {
    if (std::ranges::count(read, columns[c]) > 0) {
      ranked.emplace(shares[c], columns[c]);
    } else {
      unused.push_back(columns[c]);
    }
  }
  fmt::print("columns by importance\n");
  for (const auto& [share, name] : ranked) fmt::print("  {:>5.1f}%  {:?}\n", 100 * share, name);
  if (!unused.empty()) fmt::print("  unused  {:?}\n", fmt::join(unused, ", "));
  for (const Formula& formula : linear_formulas(model)) {
    fmt::print("coefficients of {}\n  {:>+13.6g}\n", formula.of, formula.intercept);
    for (const auto& [coefficient, term] : formula.terms)
      fmt::print("  {:>+13.6g}  {}\n", coefficient, term);
  }
}

/// Empty if none of the layer's weights is pruned.
std::string describe_pruning(const Architecture& shape, const PlacedLayer& layer) {
  size_t all = 0;
  size_t kept = 0;
  for (size_t unit = 0; unit < layer.units; ++unit) {
    all += layer.fan_in(unit);
    for (size_t k = 1; k <= layer.fan_in(unit); ++k)
      kept += shape.has_weight(layer.row(unit) + k) ? 1 : 0;
  }
  return kept == all ? "" : fmt::format(", {} of {} weights kept", kept, all);
}

}  // namespace

void run_criterion(const Arguments& arguments) {
  const Table table = read_files(arguments.data, arguments.layout);
  FitOptions options = arguments.options;
  resolve_column_lists(options, table);
  const Criterion result = table_criterion(table, options.roles, warn);
  if (arguments.json) {
    fmt::print("{{\"value\":{},\"rank\":{}}}\n", result.value, result.rank);
  } else {
    fmt::print("{:.15g} (rank {} of {} inputs)\n", result.value, result.rank, result.inputs);
  }
}

void run_show(const Arguments& arguments) {
  const Model model = load_model(path_of(arguments.model));
  const Schema& schema = model.schema;
  const Architecture& shape = model.network.shape;
  fmt::print("task     {}\nnetwork  {}\nlayers\n", choice_name(schema.task), describe_size(model));
  for (const PlacedLayer& layer : shape.layers()) {
    fmt::print("  {:<6} {} {}{}{}{}\n", &layer == &shape.output() ? "output" : "hidden",
               layer.units, choice_name(layer.activation), layer.cascade ? ", cascaded" : "",
               layer.shortcuts ? ", with short-cuts" : "", describe_pruning(shape, layer));
  }
  if (schema.windowing) fmt::print("windows  {}\n", describe_windows(model));
  if (!model.curve.empty()) fmt::print("size against held-out error (see growmlp shrink)\n");
  for (const CurvePoint& point : model.curve) {
    fmt::print("  {:>6} parameters  {:<10} {}{}\n", point.parameters,
               fmt::format("[{}]", fmt::join(point.hidden, ", ")),
               describe_error(schema, point.error),
               point.parameters == model.parameters() ? "  <- this model" : "");
  }
  print_importances(model);
  if (!schema.missing_marks.empty())
    fmt::print("missing  {:?}\n", fmt::join(schema.missing_marks, ", "));
  for (const auto& [column, value] : schema.column_marks)
    fmt::print("missing  {} in {:?}\n", value, column);
  if (!schema.units.empty()) fmt::print("units\n");
  for (const auto& [column, unit] : schema.units) {
    fmt::print("  {:<28} {:?}{}\n", fmt::format("{:?}", column), unit,
               unit == kDurationUnit ? ", as seconds" : "");
  }
  print_variables("inputs", schema.inputs);
  if (schema.task == Task::regress) {
    print_variables(schema.loss == Loss::relative ? "targets, as logarithms" : "targets",
                    schema.targets);
    fmt::print("loss     {}\n", loss_name(schema));
    if (schema.exposure) fmt::print("exposure {:?}\n", schema.exposure->name);
  } else {
    fmt::print("classes of {:?}\n  {:?}\n", schema.targets[0].name,
               fmt::join(schema.classes, ", "));
    if (model.threshold != 0.5) fmt::print("predicts {}\n", describe_threshold(model));
  }
}

void run_shrink(const Arguments& arguments) {
  check_output(arguments.output.value(), {arguments.model});
  const Model smaller =
      smaller_model(load_model(path_of(arguments.model)), arguments.max_parameters);
  save_model(smaller, path_of(*arguments.output));
  fmt::print("network  {}\n", describe_size(smaller));
}

void run_export(const Arguments& arguments) {
  check_output(arguments.output.value(), {arguments.model, arguments.test});
  const Model model = load_model(path_of(arguments.model));
  const bool classifies = model.schema.task == Task::classify;
  std::optional<ExportCheck> check;
  if (arguments.test) {
    check = check_export(model, read_for(model.schema, {&*arguments.test, 1}, {}),
                         arguments.number_type, warn);
  }
  const Exported exported = export_model(model, path_of(*arguments.output), arguments.number_type,
                                         warn, arguments.plain ? OnnxForm::plain : OnnxForm::full);
  const bool is_header = exported.flash_bytes > 0;
  if (arguments.json) {
    nlohmann::ordered_json json{{"bytes", exported.bytes},
                                {"largest_difference", exported.largest_difference}};
    if (is_header)
      json.update({{"flash_bytes", exported.flash_bytes}, {"stack_bytes", exported.stack_bytes}});
    if (exported.stream_bytes > 0) json["stream_bytes"] = exported.stream_bytes;
    if (check) json.update({{"error", check->error}, {"model_error", check->model_error}});
    if (check) json["changed_labels"] = check->changed_labels;
    return fmt::print("{}\n", json.dump());
  }
  fmt::print("wrote {}: {} bytes, for about {} bytes of constants\n", *arguments.output,
             exported.bytes, exported.constant_bytes);
  if (is_header) {
    fmt::print("on a Cortex-M0+, at most {} bytes of flash and {} of stack{}\n",
               exported.flash_bytes, exported.stack_bytes,
               exported.stream_bytes > 0
                   ? fmt::format(", and {} for a stream", exported.stream_bytes)
                   : "");
  }
  fmt::print("largest difference in a {} on probe rows: {:.2g}\n",
             classifies ? "probability" : "prediction", exported.largest_difference);
  if (!check) return;
  fmt::print("on the {} {} of {}: {}, against the model's {}{}\n", check->rows,
             model.schema.windowing ? "windows" : "rows", arguments.test.value(),
             describe_error(model.schema, check->error),
             describe_error(model.schema, check->model_error),
             classifies ? fmt::format(", with {} label(s) changed", check->changed_labels) : "");
}

void run_devices(const Arguments& arguments) {
  bool all_agree = true;
  for (const Device device : {Device::reference, Device::cpu, Device::cuda}) {
    std::unique_ptr<Backend> backend;
    try {
      backend = open_backend({device});
    } catch (const InputError& absence) {
      fmt::print("{:<10} {}\n", "cuda", absence.what());
      continue;
    }
    fmt::print("{:<10} {}", backend->name(), backend->description());
    if (arguments.check && device != Device::reference) {
      const double difference = difference_from_reference(*backend);
      all_agree = all_agree && difference <= kAgreement;
      fmt::print(": {} the reference (largest difference {:.1e})",
                 difference <= kAgreement ? "agrees with" : "DIFFERS from", difference);
    }
    fmt::print("\n");
  }
  if (!all_agree) throw std::runtime_error("a back end differs from the reference.");
}

}  // namespace growmlp::cli
