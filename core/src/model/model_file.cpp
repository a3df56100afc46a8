// docs/model-file.md describes the format.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "features/scaling.hpp"
#include "model/knowledge_json.hpp"
#include "model/layers_json.hpp"
#include "model/migrations.hpp"
#include "model/model_text.hpp"
#include "model/trust_json.hpp"
#include "model/windows_json.hpp"
#include "support/files.hpp"
#include "support/json_file.hpp"
#include "support/limits.hpp"

namespace growmlp {
namespace {

constexpr std::array<std::string_view, 5> kDateParts{"hour", "weekday", "day_of_year", "elapsed",
                                                     "gap"};

Json to_json(const DateField& field) {
  Json item{{"name", field.name},
            {"column", field.column},
            {"part", kDateParts.at(static_cast<size_t>(field.part))}};
  if (field.order) item["day_first"] = field.order == DateOrder::day_first;
  if (!field.utc_offsets.empty()) item["utc_offsets"] = field.utc_offsets;
  if (field.part == DateField::Part::elapsed) item["origin"] = field.origin;
  if (field.part == DateField::Part::gap) item["since"] = field.since;
  return item;
}

DateField read_date_field(const Field& item) {
  const auto* part = std::ranges::find(kDateParts, item["part"].text());
  item["part"].require(part != kDateParts.end(), "hour, weekday, day_of_year, elapsed or gap");
  DateField field{item["name"].text(), item["column"].text(),
                  static_cast<DateField::Part>(part - kDateParts.begin())};
  item["name"].require(field.name != field.column, "other than its column's");
  if (item.has("day_first"))
    field.order = item["day_first"].flag() ? DateOrder::day_first : DateOrder::month_first;
  if (item.has("utc_offsets")) {
    for (const Field& offset : item["utc_offsets"].items()) {
      offset.require(std::abs(offset.number()) <= 101, "an offset in hours");
      field.utc_offsets.push_back(offset.number());
    }
  }
  if (field.part == DateField::Part::elapsed) {
    field.origin = item["origin"].number();
    item["origin"].require(std::abs(field.origin) < 1e7 && field.origin == std::round(field.origin),
                           "a day, counted from 1970");
  }
  if (field.part == DateField::Part::gap) field.since = item["since"].text();
  return field;
}

Json scaling_to_json(const Variable& variable) {
  return {{"name", variable.name}, {"offset", variable.offset}, {"spread", variable.spread}};
}

/// A file holds each table of levels once, and inputs name it by its place.
using LevelTables = std::vector<std::shared_ptr<const LevelTable>>;

Json to_json(const std::vector<Variable>& inputs, LevelTables& tables) {
  Json list = Json::array();
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Variable& input = inputs[index];
    Json& item = list.emplace_back(scaling_to_json(input));
    if (const auto& asinh = input.asinh)
      item["taming"] = {{"centre", asinh->centre}, {"width", asinh->width}};
    if (input.range) item["range"] = *input.range;
    if (input.has_direction()) item["increasing"] = directions_to_json(input.directions);
    if (input.kind == Variable::Kind::missing) item["missing"] = true;
    if (input.kind == Variable::Kind::level) {
      item["level"] = input.level;
      if (input.other_level) item["other_level"] = *input.other_level;
    }
    if (input.table) {
      if (std::ranges::count(tables, input.table) == 0) tables.push_back(input.table);
      item["table"] = std::ranges::find(tables, input.table) - tables.begin();
      item["entry"] = input.entry;
    }
    if (!input.curve) continue;
    if (index == 0 || !share_knots(inputs[index - 1], input))
      item["curve"]["knots"] = input.curve->knots;
    item["curve"]["heights"] = input.curve->heights;
  }
  return list;
}

Json curve_to_json(const Model& model, LevelTables& tables) {
  Json points = Json::array();
  for (const auto& [hidden, parameters, error, kept, residuals] : model.curve) {
    Json& point =
        points.emplace_back(Json{{"hidden", hidden}, {"parameters", parameters}, {"error", error}});
    if (kept && kept->inputs != model.schema.inputs)
      point["inputs"] = to_json(kept->inputs, tables);
    if (kept) point["layers"] = layers_to_json(kept->network);
    if (!residuals.empty()) point["residuals"] = residuals_to_json(residuals);
  }
  return points;
}

Variable read_variable(const Field& item) {
  Variable variable{item["name"].text(), item["offset"].number(), item["spread"].number()};
  item["spread"].require(variable.spread >= 0, "zero or more");
  return variable;
}

/// `before` is the column's previous input, if it has one.
Curve read_curve(const Field& field, const Variable* before) {
  // A missing value is scaled to 0, and must stay so, up to the rounding of float32 training.
  constexpr double kRounding = 1e-5;
  Curve curve;
  if (!field.has("knots") && before != nullptr && before->curve) {
    curve.knots = before->curve->knots;
  } else {
    curve.knots = field["knots"].numbers();
    const bool rises =
        std::ranges::adjacent_find(curve.knots, std::greater_equal{}) == curve.knots.end();
    field["knots"].require(
        curve.knots.size() >= 2 && rises && std::isfinite(curve.knots.back() - curve.knots.front()),
        "two or more rising numbers");
  }
  curve.heights = field["heights"].numbers();
  field["heights"].require(curve.heights.size() == curve.knots.size(), "one number for each knot");
  const auto [lowest, highest] = std::ranges::minmax(curve.heights);
  field.require(std::isfinite(highest - lowest) &&
                    std::abs(curve(0)) <= kRounding * std::max({1.0, -lowest, highest}),
                "0 at 0");
  return curve;
}

LevelTables read_level_tables(const Field& root) {
  LevelTables tables;
  if (!root.has("level_tables")) return tables;
  for (const Field& item : root["level_tables"].items()) {
    LevelTable table;
    for (const Field& level : item["levels"].items()) table.levels.push_back(level.text());
    const std::unordered_set<std::string_view> distinct(table.levels.begin(), table.levels.end());
    item["levels"].require(!distinct.empty() && distinct.size() == table.levels.size(),
                           "one or more texts that all differ");
    for (const Field& list : item["numbers"].items()) {
      const size_t count = table.numbers.emplace_back(list.numbers()).size();
      list.require(count == table.own_levels() && count <= table.levels.size(),
                   "as long as the first list, and no longer than the levels");
    }
    item["numbers"].require(!table.numbers.empty(), "one or more lists");
    tables.push_back(std::make_shared<const LevelTable>(std::move(table)));
  }
  return tables;
}

Variable read_input(const Field& item, const LevelTables& tables) {
  Variable input = read_variable(item);
  if (item.has("table")) {
    item.require(input.offset == 0 && input.spread == 1, "unscaled, to be looked up");
    item["table"].require(item["table"].count() < tables.size(), "one of the level_tables");
    input.kind = Variable::Kind::looked_up;
    input.table = tables[item["table"].count()];
    input.entry = item["entry"].count();
    item["entry"].require(input.entry < input.table->numbers.size(), "one of its table's lists");
    return input;
  }
  if (item.has("taming")) {
    const Field width = item["taming"]["width"];
    width.require(width.number() > 0, "above zero");
    input.asinh = {item["taming"]["centre"].number(), width.number()};
  }
  if (item.has("range")) {
    const std::vector<Field> ends = item["range"].items();
    item["range"].require(ends.size() == 2, "two numbers");
    input.range = {ends[0].number(), ends[1].number()};
  }
  if (item.has("level")) {
    input.kind = Variable::Kind::level;
    input.level = item["level"].text();
    if (item.has("other_level")) input.other_level = item["other_level"].text();
  }
  if (item.has("increasing")) input.directions = read_directions(item["increasing"]);
  if (item.has("missing") && item["missing"].flag()) input.kind = Variable::Kind::missing;
  return input;
}

/// `names` gains the columns' names, which it must not have yet.
std::vector<Variable> read_inputs(const Field& list, const LevelTables& tables,
                                  std::set<std::string>& names) {
  std::vector<Variable> inputs;
  for (const Field& item : list.items()) {
    Variable input = read_input(item, tables);
    const Variable* before =
        inputs.empty() || inputs.back().name != input.name ? nullptr : &inputs.back();
    if (item.has("curve")) {
      item.require(input.kind == Variable::Kind::number, "a number, to have a curve");
      input.curve = read_curve(item["curve"], before);
    }
    if (before == nullptr) {
      item["name"].require(names.insert(input.name).second, "unlike the other names");
    } else {
      item.require(may_follow(*before, input),
                   "another level of its column, a later entry of its table, another curve after "
                   "the same scaling, or its "
                   "mark of a missing value");
    }
    inputs.push_back(std::move(input));
  }
  list.require(!inputs.empty(), "a list of at least one column");
  return inputs;
}

Schema read_schema(const Field& root, const LevelTables& tables) {
  Schema schema;
  const std::string task = root["task"].text();
  root["task"].require(task == "classify" || task == "regress", "classify or regress");
  schema.task = task == "classify" ? Task::classify : Task::regress;
  std::set<std::string> names;
  schema.inputs = read_inputs(root["inputs"], tables, names);
  for (const Field& item : root["targets"].items()) {
    schema.targets.push_back(read_variable(item));
    item["name"].require(names.insert(schema.targets.back().name).second, "unlike the other names");
  }
  root["targets"].require(!schema.targets.empty(), "a list of at least one column");
  if (root.has("columns")) {
    for (const Field& name : root["columns"].items()) schema.columns.push_back(name.text());
  }
  if (root.has("missing_marks")) {
    for (const Field& mark : root["missing_marks"].items())
      schema.missing_marks.push_back(mark.text());
  }
  if (root.has("column_marks")) {
    for (const Field& mark : root["column_marks"].items())
      schema.column_marks.push_back({mark["column"].text(), mark["value"].number()});
  }
  if (root.has("units")) {
    for (const Field& item : root["units"].items())
      schema.units.push_back({item["column"].text(), item["unit"].text()});
  }
  if (root.has("date_fields")) {
    for (const Field& item : root["date_fields"].items())
      schema.date_fields.push_back(read_date_field(item));
  }
  if (root.has("offered_columns")) {
    const std::multiset<std::string> columns(schema.columns.begin(), schema.columns.end());
    for (const Field& name : root["offered_columns"].items()) {
      schema.offered_columns.push_back(name.text());
      name.require(
          schema.columns.empty() ||
              static_cast<std::ptrdiff_t>(columns.count(name.text())) +
                      std::ranges::count(schema.date_fields, name.text(), &DateField::name) ==
                  1,
          "one of the columns");
    }
  }
  std::set<std::string> labels;
  for (const Field& label : root["classes"].items()) {
    schema.classes.push_back(label.text());
    label.require(labels.insert(label.text()).second, "unlike the other classes");
  }
  if (schema.task == Task::classify) {
    root["classes"].require(schema.classes.size() >= 2, "two or more");
    root["targets"].require(schema.targets.size() == 1, "one column, for classes");
  } else {
    root["classes"].require(schema.classes.empty(), "empty, for regression");
  }
  read_knowledge(root, schema);
  if (root.has("windows")) schema.windowing = read_windowing(root["windows"]);
  check_window_inputs(root, schema, schema.inputs);
  return schema;
}

CurvePoint read_point(const Field& field, const Schema& schema, const LevelTables& tables,
                      LayersReader& layers) {
  CurvePoint point{{}, field["parameters"].count(), field["error"].number()};
  for (const Field& units : field["hidden"].items()) point.hidden.push_back(units.count());
  if (field.has("inputs") || field.has("layers")) {
    std::set<std::string> names;
    for (const Variable& target : schema.targets) names.insert(target.name);
    std::vector<Variable> inputs =
        field.has("inputs") ? read_inputs(field["inputs"], tables, names) : schema.inputs;
    check_knowledge(field, schema, inputs);
    check_window_inputs(field, schema, inputs);
    Network network = layers.read(field["layers"], inputs.size(), schema.outputs());
    point.kept = {std::move(inputs), std::move(network)};
  }
  point.residuals =
      read_residuals(field, schema, (point.kept ? point.kept->inputs : schema.inputs).size());
  return point;
}

/// A point that lists no inputs gets a copy of the model's. A small file must not be able to ask
/// for a huge allocation that way.
void limit_copies_of_inputs(const Field& curve, const Schema& schema) {
  constexpr size_t kMostCopiedBytes = 400'000'000;
  size_t bytes = 0;
  for (const Variable& input : schema.inputs) {
    bytes += sizeof input + input.name.size() + input.level.size() +
             input.other_level.value_or("").size() +
             (input.curve ? 2 * sizeof(double) * input.curve->knots.size() : 0);
  }
  const size_t copies = std::ranges::count_if(curve.items(), [](const Field& point) {
    return point.has("layers") && !point.has("inputs");
  });
  curve.require(copies * bytes <= kMostCopiedBytes, "shorter, for a model with so many inputs");
}

Model read_model(const Field& root) {
  const LevelTables tables = read_level_tables(root);
  Model model{read_schema(root, tables), {}, root["sharpness"].number()};
  const Schema& schema = model.schema;
  root["sharpness"].require(model.inverse_temperature > 0, "above zero");
  if (root.has("threshold")) {
    model.threshold = root["threshold"].number();
    root["threshold"].require(
        schema.classes.size() == 2 && model.threshold > 0 && model.threshold < 1,
        "between 0 and 1, for two classes");
  }
  LayersReader layers;
  model.network = layers.read(root["layers"], schema.inputs.size(), schema.outputs());
  for (const Field& axis : root["axes"].items())
    model.axes.push_back(read_unit(axis, model.network.shape.output().reads()));
  model.residuals = read_residuals(root, schema, schema.inputs.size());
  model.relations = read_relations(root);
  model.importances = read_importances(root);
  if (!root.has("curve")) return model;
  limit_copies_of_inputs(root["curve"], schema);
  for (const Field& point : root["curve"].items())
    model.curve.push_back(read_point(point, schema, tables, layers));
  return model;
}

}  // namespace

std::string model_to_text(const Model& model) {
  const Schema& schema = model.schema;
  const FileFormat format = model_format();
  Json targets = Json::array();
  for (const Variable& target : schema.targets) targets.push_back(scaling_to_json(target));
  LevelTables tables;
  try {
    Json root{{"format", format.name},
              {"version", format.version()},
              {"task", schema.task == Task::classify ? "classify" : "regress"},
              {"columns", schema.columns},
              {"offered_columns", schema.offered_columns},
              {"inputs", to_json(schema.inputs, tables)},
              {"targets", std::move(targets)},
              {"classes", schema.classes},
              {"sharpness", model.inverse_temperature},
              {"layers", layers_to_json(model.network)},
              {"axes", model.axes},
              {"curve", curve_to_json(model, tables)}};
    for (const auto& table : tables)
      root["level_tables"].push_back({{"levels", table->levels}, {"numbers", table->numbers}});
    for (const auto& [column, loss] : model.importances)
      root["importances"].push_back({{"column", column}, {"loss", loss}});
    if (!schema.missing_marks.empty()) root["missing_marks"] = schema.missing_marks;
    for (const auto& [column, value] : schema.column_marks)
      root["column_marks"].push_back({{"column", column}, {"value", value}});
    for (const auto& [column, unit] : schema.units)
      root["units"].push_back({{"column", column}, {"unit", unit}});
    for (const DateField& field : schema.date_fields) root["date_fields"].push_back(to_json(field));
    write_knowledge(schema, root);
    if (schema.windowing) root["windows"] = windowing_to_json(*schema.windowing);
    if (model.threshold != 0.5) root["threshold"] = model.threshold;
    if (!model.residuals.empty()) root["residuals"] = residuals_to_json(model.residuals);
    if (!model.relations.empty()) root["relations"] = relations_to_json(model.relations);
    std::string text = root.dump(1) + "\n";
    // JSON has no NaN, and a file that cannot be read back must not replace one that can.
    if (text.size() > kLargestJsonFile) throw InputError("it is too large to open again");
    KeyLog log;
    read_model({nlohmann::json::parse(text), "", log});
    return text;
  } catch (const InputError& error) {
    throw InputError(fmt::format("The model is not saved: {}.", error.what()));
  }
}

Model model_from_text(std::string_view text, const std::string& source) {
  Model model;
  read_json(text, source, model_format(), [&](const Field& root) { model = read_model(root); });
  return model;
}

void save_model(const Model& model, const std::filesystem::path& path) {
  replace_file(path, model_to_text(model));
}

Model load_model(const std::filesystem::path& path) {
  return model_from_text(read_file(path, kLargestJsonFile), path.string());
}

}  // namespace growmlp
