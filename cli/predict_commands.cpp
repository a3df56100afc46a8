#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "frontend/prediction.hpp"
#include "growmlp/error.hpp"
#include "growmlp/explain.hpp"

namespace growmlp::cli {
namespace {

class CsvWriter {
 public:
  explicit CsvWriter(bool raw_labels) : raw_labels_(raw_labels) {}

  void add_text(std::string cell) {
    const bool formula = cell.find_first_of("=+-@\t\r") == 0 && !reads_as_number(cell);
    if (formula && !raw_labels_) cell.insert(0, 1, '\'');
    const bool plain = !cell.empty() && cell.find_first_of(",;\"\t\r\n") == std::string::npos &&
                       !cell.starts_with(' ') && !cell.ends_with(' ');
    if (!plain) text_ += '"';
    for (const char letter : cell) text_.append(letter == '"' ? 2 : 1, letter);
    text_ += plain ? "," : "\",";
  }
  void add_numbers(std::span<const double> numbers) {
    for (const double number : numbers) fmt::format_to(std::back_inserter(text_), "{},", number);
  }
  void end_row() { text_.back() = '\n'; }

  std::string take() { return std::exchange(text_, {}); }

 private:
  bool raw_labels_;
  std::string text_;
};

struct NumberColumns {
  std::vector<std::string> names;
  std::vector<double> values;
};

std::vector<std::string> numbered(std::string_view prefix, size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = fmt::format("{}_{}", prefix, i + 1);
  return names;
}

NumberColumns interval_columns(const Model& model, const Table& table, double coverage) {
  const Intervals intervals = predict_intervals(model, table, coverage);
  NumberColumns group;
  for (const Variable& target : model.schema.targets)
    group.names.insert(group.names.end(), {target.name + "_low", target.name + "_high"});
  for (size_t i = 0; i < intervals.low.size(); ++i)
    group.values.insert(group.values.end(), {intervals.low[i], intervals.high[i]});
  return group;
}

void add_explanations(const Arguments& arguments, const Model& model, const Table& table,
                      std::vector<NumberColumns>& groups) {
  const std::vector<std::string> targets = model.schema.target_columns();
  if (arguments.interval) groups.push_back(interval_columns(model, table, *arguments.interval));
  if (arguments.outside) {
    const std::vector<std::uint8_t> flags = outside_training(model, table);
    groups.push_back({{"outside"}, {flags.begin(), flags.end()}});
  }
  if (arguments.reasons) {
    Reasons all = reasons(model, table);
    NumberColumns baselines{{}, std::move(all.baselines)};
    NumberColumns shares{{}, std::move(all.values)};
    for (const std::string& target : targets) {
      const std::string own = targets.size() > 1 ? "_" + target : "";
      baselines.names.push_back("baseline" + own);
      for (const std::string& column : all.columns)
        shares.names.push_back(fmt::format("reason{}_{}", own, column));
    }
    groups.insert(groups.end(), {std::move(baselines), std::move(shares)});
  }
  if (!arguments.derivatives) return;
  ByColumn slopes = derivatives(model, table);
  NumberColumns& group = groups.emplace_back(NumberColumns{{}, std::move(slopes.values)});
  for (const std::string& target : targets) {
    for (const std::string& column : slopes.columns)
      group.names.push_back(fmt::format("d_{}_d_{}", target, column));
  }
}

std::vector<NumberColumns> number_columns(const Arguments& arguments, const Model& model,
                                          const Table& table, const Predictions& predictions) {
  const Hardware& hardware = arguments.options.hardware;
  std::vector<NumberColumns> groups{{{}, predictions.values}};
  if (model.schema.task == Task::regress) {
    groups[0].names = model.schema.target_columns();
  } else if (arguments.probabilities) {
    for (const std::string& label : model.schema.classes)
      groups[0].names.push_back(fmt::format("p_{}", label));
  }
  if (arguments.axes) {
    groups.push_back(
        {numbered("axis", model.axes.size()), discriminant_coordinates(model, table, hardware)});
  }
  if (arguments.states) {
    if (*arguments.states == 0) throw InputError("--states counts the hidden layers from 1.");
    const size_t layer = *arguments.states - 1;
    std::vector<double> states = hidden_states(model, table, layer, hardware);
    groups.push_back(
        {numbered("unit", model.network.shape.hidden()[layer].units), std::move(states)});
  }
  add_explanations(arguments, model, table, groups);
  if (model.schema.windowing) groups.push_back({{"first_row"}, first_rows(table)});
  return groups;
}

std::string predictions_as_csv(const Arguments& arguments, const Model& model, const Table& table,
                               bool with_header) {
  const Schema& schema = model.schema;
  const bool classifies = schema.task == Task::classify;
  const Predictions predictions = predict(model, table, arguments.options.hardware);
  const std::vector<NumberColumns> groups = number_columns(arguments, model, table, predictions);
  CsvWriter csv(arguments.raw_labels);
  if (with_header) {
    if (classifies) csv.add_text(schema.targets[0].name);
    for (const NumberColumns& group : groups) {
      for (const std::string& name : group.names) csv.add_text(name);
    }
    csv.end_row();
  }
  for (size_t row = 0; row < table.rows(); ++row) {
    if (classifies) csv.add_text(schema.classes[predictions.classes[row]]);
    for (const auto& [names, values] : groups) {
      csv.add_numbers(std::span(values).subspan(row * names.size(), names.size()));
    }
    csv.end_row();
  }
  return csv.take();
}

Model model_for(const Arguments& arguments) {
  Model model = load_model(path_of(arguments.model));
  for (DateField& field : model.schema.date_fields) {
    if (arguments.options.roles.dates) field.order = arguments.options.roles.dates;
  }
  if (!arguments.step && !arguments.recording) return model;
  std::optional<Windowing>& windowing = model.schema.windowing;
  if (!windowing)
    throw InputError("--step and --recording need a model that was fitted with --window.");
  if (arguments.step == 0) throw InputError("--step must be 1 or more.");
  if (arguments.step) windowing->step = arguments.step;
  if (arguments.recording) windowing->recording = arguments.recording;
  return model;
}

Table read_data(const Model& model, const Arguments& arguments, bool labelled) {
  Table table = read_for(model.schema, arguments.data, arguments.layout, labelled);
  // The model's own may be absent, but one that is asked for must be there.
  if (arguments.recording) table.find(*arguments.recording);
  return table;
}

}  // namespace

void run_predict(const Arguments& arguments) {
  const auto output = arguments.output == "-" ? std::nullopt : arguments.output;
  if (output) check_against_tables(*output, arguments.data);
  if (output) check_output(*output, {arguments.model});
  const Model model = model_for(arguments);
  if (arguments.probabilities && model.schema.task != Task::classify) {
    throw InputError("--probabilities needs a model of classes, and this one predicts numbers.");
  }
  const Table table = checked_inputs(model, read_data(model, arguments, false),
                                     arguments.strict ? refuse_strictly : warn);
  write_output(output, [&](const TextSink& write) {
    bool first = true;
    visit_in_blocks(model, table, [&](const Table& rows) {
      write(predictions_as_csv(arguments, model, rows, std::exchange(first, false)));
    });
  });
}

void run_score(const Arguments& arguments) {
  const Model model = model_for(arguments);
  const Task task = model.schema.task;
  const Score result =
      score(model, read_data(model, arguments, true), arguments.options.hardware, warn);
  const Schema& schema = model.schema;
  if (arguments.json) {
    nlohmann::ordered_json json{
        {"task", choice_name(task)}, {"rows", result.rows}, {"error", result.error}};
    if (task == Task::classify) {
      json.update({{"log_loss", result.log_loss},
                   {"classes", schema.classes},
                   {"confusion", result.confusion}});
    }
    if (result.loss) json["loss"] = *result.loss;
    if (result.auc) json["auc"] = *result.auc;
    for (size_t c = 0; c < result.r_squared.size(); ++c) {
      json["r_squared"][schema.targets[c].name] = result.r_squared[c];
      json["errors"][schema.targets[c].name] = result.errors[c];
    }
    fmt::print("{}\n", json.dump());
    return;
  }
  fmt::print("{} on {} {}\n", describe_error(schema, result.error), result.rows,
             schema.windowing ? "windows" : "rows");
  for (size_t c = 0; c < result.r_squared.size(); ++c) {
    fmt::print(
        "R^2 {:.5f} for {:?}{}\n", result.r_squared[c], schema.targets[c].name,
        result.errors.size() > 1 ? ", with " + describe_error(schema, result.errors[c]) : "");
  }
  if (result.loss) fmt::print("{}\n", describe_loss(schema, *result.loss));
  if (result.auc) fmt::print("AUC {:.4f}\n", *result.auc);
  if (task == Task::regress) return;
  fmt::print("log loss {:.4f}\npredicted classes across, in the order of the true ones:\n",
             result.log_loss);
  for (size_t c = 0; c < schema.classes.size(); ++c)
    fmt::print("{:>6}  {:?}\n", fmt::join(result.confusion[c], ""), schema.classes[c]);
}

}  // namespace growmlp::cli
