// docs/model-file.md describes the format.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "data/files.hpp"
#include "growmlp/error.hpp"
#include "growmlp/model.hpp"

namespace growmlp {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "growmlp-model";
constexpr int kVersion = 1;

/// A value of a model file, which knows its place there and refuses to be of the wrong kind.
class Field {
 public:
  Field(const Json& value, std::string place) : value_(&value), place_(std::move(place)) {}

  void require(bool condition, std::string_view expectation) const {
    if (!condition) throw InputError(fmt::format("{} must be {}", place_, expectation));
  }

  Field operator[](const char* key) const {
    Field child(value_->contains(key) ? (*value_)[key] : *value_, place_ + "/" + key);
    child.require(value_->contains(key), "present");
    return child;
  }
  std::vector<Field> items() const {
    require(value_->is_array(), "a list");
    std::vector<Field> items;
    for (const Json& item : *value_)
      items.emplace_back(item, fmt::format("{}/{}", place_, items.size()));
    return items;
  }
  double number() const {
    require(value_->is_number(), "a number");
    return value_->get<double>();
  }
  std::vector<double> unit(size_t fan_in) const {
    std::vector<double> weights;
    for (const Field& item : items()) weights.push_back(item.number());
    require(weights.size() == 1 + fan_in, fmt::format("a bias and {} weights", fan_in));
    return weights;
  }
  bool has(const char* key) const { return value_->contains(key); }
  size_t count() const {
    require(value_->is_number_unsigned(), "a whole number of zero or more");
    return value_->get<size_t>();
  }
  bool flag() const {
    require(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }
  std::string text() const {
    require(value_->is_string(), "text");
    return value_->get<std::string>();
  }

 private:
  const Json* value_;
  std::string place_;
};

Json to_json(const std::vector<Variable>& variables) {
  Json list = Json::array();
  for (const auto& [name, offset, spread, taming] : variables) {
    list.push_back({{"name", name}, {"offset", offset}, {"spread", spread}});
    if (taming) list.back()["taming"] = {{"centre", taming->centre}, {"width", taming->width}};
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
  for (const auto& [hidden, parameters, error, network] : curve) {
    points.push_back({{"hidden", hidden}, {"parameters", parameters}, {"error", error}});
    if (network) points.back()["layers"] = to_json(*network);
  }
  return points;
}

std::vector<Variable> read_variables(const Field& list, std::set<std::string>& names) {
  std::vector<Variable> variables;
  for (const Field& item : list.items()) {
    variables.push_back({item["name"].text(), item["offset"].number(), item["spread"].number()});
    item["name"].require(names.insert(variables.back().name).second, "unlike the other names");
    item["spread"].require(variables.back().spread >= 0, "zero or more");
    if (!item.has("taming")) continue;
    const Field width = item["taming"]["width"];
    width.require(width.number() > 0, "above zero");
    variables.back().taming = {item["taming"]["centre"].number(), width.number()};
  }
  list.require(!variables.empty(), "a list of at least one column");
  return variables;
}

Schema read_schema(const Field& root) {
  Schema schema;
  const std::string task = root["task"].text();
  root["task"].require(task == "classify" || task == "regress", "classify or regress");
  schema.task = task == "classify" ? Task::classify : Task::regress;
  std::set<std::string> names;
  schema.inputs = read_variables(root["inputs"], names);
  schema.targets = read_variables(root["targets"], names);
  for (const Variable& target : schema.targets) root["targets"].require(!target.taming, "untamed");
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
  root["format"].require(root["format"].text() == kFormat, kFormat);
  root["version"].require(root["version"].number() == kVersion,
                          fmt::format("{}; a later version needs a later growmlp", kVersion));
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

void save_model(const Model& model, const std::filesystem::path& path) {
  const Schema& schema = model.schema;
  const Json root{{"format", kFormat},
                  {"version", kVersion},
                  {"task", schema.task == Task::classify ? "classify" : "regress"},
                  {"inputs", to_json(schema.inputs)},
                  {"targets", to_json(schema.targets)},
                  {"classes", schema.classes},
                  {"sharpness", model.sharpness},
                  {"layers", to_json(model.network)},
                  {"axes", model.axes},
                  {"curve", to_json(model.curve)}};
  const std::string text = root.dump(1) + "\n";
  try {
    // JSON has no NaN, and a file that cannot be read back must not replace one that can.
    read_model({Json::parse(text), ""});
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: the model is not saved: {}.", path.string(), error.what()));
  }
  replace_file(path, text);
}

Model load_model(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  const auto damaged = [&](std::string_view cause) {
    return InputError(fmt::format("{}: not a usable model: {}.", path.string(), cause));
  };
  try {
    return read_model({Json::parse(text), ""});
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw damaged(message.substr(message.find("] ") + 2));
  } catch (const InputError& error) {
    throw damaged(error.what());
  }
}

}  // namespace growmlp
