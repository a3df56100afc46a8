// docs/model-file.md describes the format.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/model_text.hpp"
#include "support/files.hpp"
#include "support/json_file.hpp"
#include "support/limits.hpp"

namespace growmlp {
namespace {

constexpr std::string_view kFormat = "growmlp-model";
constexpr int kVersion = 1;

Json to_json(const std::vector<Variable>& variables) {
  Json list = Json::array();
  for (const Variable& variable : variables) {
    Json& item = list.emplace_back(
        Json{{"name", variable.name}, {"offset", variable.offset}, {"spread", variable.spread}});
    if (const auto& taming = variable.taming)
      item["taming"] = {{"centre", taming->centre}, {"width", taming->width}};
    if (variable.range) item["range"] = *variable.range;
    if (variable.kind == Variable::Kind::missing) item["missing"] = true;
    if (variable.kind == Variable::Kind::level) item["level"] = variable.level;
    if (variable.other_level) item["other_level"] = *variable.other_level;
  }
  return list;
}

Json to_json(const Network& network) {
  Json layers = Json::array();
  for (const PlacedLayer& layer : network.shape.layers()) {
    Json units = Json::array();
    for (size_t unit = 0; unit < layer.units; ++unit)
      units.push_back(network.unit(layers.size(), unit));
    layers.push_back({{"activation", kActivationNames[static_cast<size_t>(layer.activation)]},
                      {"cascade", layer.cascade},
                      {"shortcuts", layer.shortcuts},
                      {"units", std::move(units)}});
  }
  return layers;
}

Json to_json(const std::vector<CurvePoint>& curve) {
  Json points = Json::array();
  for (const auto& [hidden, parameters, error, network, own] : curve) {
    points.push_back({{"hidden", hidden}, {"parameters", parameters}, {"error", error}});
    if (network) points.back()["layers"] = to_json(*network);
  }
  return points;
}

Variable read_variable(const Field& item) {
  Variable variable{item["name"].text(), item["offset"].number(), item["spread"].number()};
  item["spread"].require(variable.spread >= 0, "zero or more");
  return variable;
}

Variable read_input(const Field& item) {
  Variable input = read_variable(item);
  if (item.has("taming")) {
    const Field width = item["taming"]["width"];
    width.require(width.number() > 0, "above zero");
    input.taming = {item["taming"]["centre"].number(), width.number()};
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
  if (item.has("missing") && item["missing"].flag()) input.kind = Variable::Kind::missing;
  return input;
}

/// A column gives a number or some levels, and then perhaps its mark of a missing value.
std::vector<Variable> read_inputs(const Field& list, std::set<std::string>& names) {
  using Kind = Variable::Kind;
  std::vector<Variable> inputs;
  for (const Field& item : list.items()) {
    Variable input = read_input(item);
    if (inputs.empty() || inputs.back().name != input.name) {
      item["name"].require(names.insert(input.name).second, "unlike the other names");
      item.require(input.kind != Kind::missing, "a number or a level");
    } else {
      const Kind before = inputs.back().kind;
      item.require(input.kind == Kind::missing ? before != Kind::missing
                                               : input.kind == Kind::level && before == Kind::level,
                   "another level of its column, or its mark of a missing value");
    }
    inputs.push_back(std::move(input));
  }
  list.require(!inputs.empty(), "a list of at least one column");
  return inputs;
}

Schema read_schema(const Field& root) {
  Schema schema;
  const std::string task = root["task"].text();
  root["task"].require(task == "classify" || task == "regress", "classify or regress");
  schema.task = task == "classify" ? Task::classify : Task::regress;
  std::set<std::string> names;
  schema.inputs = read_inputs(root["inputs"], names);
  for (const Field& item : root["targets"].items()) {
    schema.targets.push_back(read_variable(item));
    item["name"].require(names.insert(schema.targets.back().name).second, "unlike the other names");
  }
  root["targets"].require(!schema.targets.empty(), "a list of at least one column");
  if (root.has("columns")) {
    for (const Field& name : root["columns"].items()) schema.columns.push_back(name.text());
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
  return schema;
}

Layer read_layer(const Field& layer) {
  const auto* name = std::ranges::find(kActivationNames, layer["activation"].text());
  layer["activation"].require(name != kActivationNames.end(), "a known activation");
  return {layer["units"].items().size(), static_cast<Activation>(name - kActivationNames.begin()),
          layer["cascade"].flag(), layer["shortcuts"].flag()};
}

Network read_network(const Field& list, const Schema& schema) {
  const std::vector<Field> fields = list.items();
  list.require(!fields.empty(), "a list of at least the output layer");
  std::vector<Layer> layers(fields.size());
  std::ranges::transform(fields, layers.begin(), read_layer);
  const Layer& output = layers.back();
  fields.back().require(output.units == schema.outputs() && !output.cascade &&
                            output.activation != Activation::radial,
                        fmt::format("an output layer of {} plain unit(s)", schema.outputs()));
  // The weights grow with what the file really holds, not with the sizes that it implies.
  Network network;
  network.shape = Architecture(schema.inputs.size(), layers);
  for (size_t index = 0; index < layers.size(); ++index) {
    const PlacedLayer& layer = network.shape.layers()[index];
    const std::vector<Field> units = fields[index]["units"].items();
    for (size_t unit = 0; unit < layer.units; ++unit) {
      const std::vector<double> weights = units[unit].unit(layer.fan_in(unit));
      network.weights.insert(network.weights.end(), weights.begin(), weights.end());
      network.weights.resize(layer.row(unit + 1));
    }
  }
  return network;
}

CurvePoint read_point(const Field& field, const Schema& schema) {
  CurvePoint point{{}, field["parameters"].count(), field["error"].number()};
  for (const Field& units : field["hidden"].items()) point.hidden.push_back(units.count());
  if (field.has("layers")) point.network = read_network(field["layers"], schema);
  return point;
}

Model read_model(const Field& root) {
  Model model{read_schema(root), {}, root["sharpness"].number()};
  root["sharpness"].require(model.sharpness > 0, "above zero");
  model.network = read_network(root["layers"], model.schema);
  for (const Field& axis : root["axes"].items()) {
    model.axes.push_back(axis.unit(model.network.shape.output().reads()));
  }
  if (!root.has("curve")) return model;
  for (const Field& point : root["curve"].items())
    model.curve.push_back(read_point(point, model.schema));
  return model;
}

}  // namespace

std::string model_to_text(const Model& model) {
  const Schema& schema = model.schema;
  const Json root{{"format", kFormat},
                  {"version", kVersion},
                  {"task", schema.task == Task::classify ? "classify" : "regress"},
                  {"columns", schema.columns},
                  {"inputs", to_json(schema.inputs)},
                  {"targets", to_json(schema.targets)},
                  {"classes", schema.classes},
                  {"sharpness", model.sharpness},
                  {"layers", to_json(model.network)},
                  {"axes", model.axes},
                  {"curve", to_json(model.curve)}};
  std::string text = root.dump(1) + "\n";
  try {
    // JSON has no NaN, and a file that cannot be read back must not replace one that can.
    if (text.size() > kLargestJsonFile) throw InputError("it is too large to open again");
    read_model({nlohmann::json::parse(text), ""});
  } catch (const InputError& error) {
    throw InputError(fmt::format("The model is not saved: {}.", error.what()));
  }
  return text;
}

Model model_from_text(std::string_view text, const std::string& source) {
  Model model;
  read_json(text, source, "model", kFormat, kVersion,
            [&](const Field& root) { model = read_model(root); });
  return model;
}

void save_model(const Model& model, const std::filesystem::path& path) {
  replace_file(path, model_to_text(model));
}

Model load_model(const std::filesystem::path& path) {
  return model_from_text(read_file(path, kLargestJsonFile), path.string());
}

}  // namespace growmlp
