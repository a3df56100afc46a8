#include "model/knowledge_json.hpp"

#include <algorithm>

#include "engine/losses.hpp"

namespace growmlp {
namespace {

constexpr std::array kEnds{std::pair{"least", &Bounds::low}, std::pair{"greatest", &Bounds::high}};

Json shared_or_list(Json list) {
  return std::ranges::all_of(list, [&](const Json& each) { return each == list[0]; }) ? list[0]
                                                                                      : list;
}

void read_bounds(const Field& root, std::span<Variable> targets) {
  for (const auto& [key, end] : kEnds) {
    if (!root.has(key)) continue;
    const std::vector<Field> each =
        root[key].is_list() ? root[key].items() : std::vector(targets.size(), root[key]);
    root[key].require(each.size() == targets.size() && !root[key].is_null(),
                      "a number, or one for each target");
    for (size_t c = 0; c < each.size(); ++c) {
      if (!each[c].is_null()) targets[c].bounds.*end = each[c].number();
      each[c].require(targets[c].bounds.high > targets[c].bounds.low, "above the least");
    }
  }
}

}  // namespace

Json directions_to_json(std::span<const int> directions) {
  Json list = Json::array();
  for (const int direction : directions)
    list.push_back(direction == 0 ? Json() : Json(direction > 0));
  return shared_or_list(std::move(list));
}

std::vector<int> read_directions(const Field& field) {
  if (!field.is_list()) return {field.flag() ? 1 : -1};
  std::vector<int> directions;
  for (const Field& each : field.items())
    directions.push_back(each.is_null() ? 0 : each.flag() ? 1 : -1);
  return directions;
}

void write_knowledge(const Schema& schema, Json& root) {
  if (schema.loss == Loss::relative) {
    root["logarithmic"] = true;
  } else if (schema.loss != Loss::squared) {
    root["loss"] = name_of(schema.loss);
  }
  if (schema.exposure) root["exposure"] = schema.exposure->name;
  for (const auto& [key, end] : kEnds) {
    Json list = Json::array();
    for (const Variable& target : schema.targets)
      list.push_back(std::isfinite(target.bounds.*end) ? Json(target.bounds.*end) : Json());
    if (Json own = shared_or_list(std::move(list)); !own.is_null()) root[key] = std::move(own);
  }
}

void read_knowledge(const Field& root, Schema& schema) {
  if (schema.task == Task::regress) {
    if (root.has("logarithmic") && root["logarithmic"].flag()) {
      schema.loss = Loss::relative;
    } else if (root.has("loss")) {
      const std::optional<Loss> loss = loss_named(root["loss"].text());
      root["loss"].require(loss.has_value(), "a known loss");
      schema.loss = loss.value_or(Loss::squared);
    }
    read_bounds(root, schema.targets);
    if (root.has("exposure")) {
      const Variable& last = schema.exposure.emplace(schema.inputs.back());
      const Variable plain{.name = root["exposure"].text(),
                           .offset = last.spread,
                           .spread = last.spread,
                           .range = last.range};
      root["exposure"].require(last == plain && last.spread > 0,
                               "the last input, whose offset and spread are equal and above zero");
    }
  }
  check_knowledge(root, schema, schema.inputs);
}

void check_knowledge(const Field& owner, const Schema& schema, std::span<const Variable> inputs) {
  const auto fits = [&](const Variable& input) {
    return input.directions.size() <= 1 || input.directions.size() == schema.outputs();
  };
  owner.require(std::ranges::all_of(inputs, fits),
                "given one direction for all the targets, or one for each");
  owner.require(!schema.exposure || inputs.back() == *schema.exposure,
                "given the exposure as its last input");
}

}  // namespace growmlp
