#include "model/trust_json.hpp"

#include <algorithm>

namespace growmlp {

Json residuals_to_json(std::span<const Residuals> all) {
  Json list = Json::array();
  for (const Residuals& residuals : all) {
    Json stumps = Json::array();
    for (const auto& [signal, threshold, below, above] : residuals.stumps)
      stumps.push_back(Json::array({signal, threshold, below, above}));
    list.push_back({{"stumps", std::move(stumps)}, {"quantiles", residuals.quantiles}});
    if (residuals.widening > 0) list.back()["widening"] = residuals.widening;
    if (residuals.often_zero > 0) list.back()["often_zero"] = residuals.often_zero;
  }
  return list;
}

Json relations_to_json(std::span<const Relation> relations) {
  Json list = Json::array();
  for (const Relation& relation : relations) {
    Json terms = Json::array();
    for (const auto& [name, curve] : relation.terms)
      terms.push_back({{"name", name}, {"knots", curve.knots}, {"heights", curve.heights}});
    list.push_back({{"terms", std::move(terms)}, {"tolerance", relation.tolerance}});
  }
  return list;
}

std::vector<Residuals> read_residuals(const Field& object, const Schema& schema, size_t inputs) {
  std::vector<Residuals> all;
  if (!object.has("residuals")) return all;
  for (const Field& item : object["residuals"].items()) {
    Residuals& own = all.emplace_back(Residuals{{}, item["quantiles"].numbers()});
    item["quantiles"].require(
        !own.quantiles.empty() && own.quantiles[0] >= 0 && std::ranges::is_sorted(own.quantiles),
        "rising numbers of zero or more");
    if (item.has("widening")) {
      own.widening = item["widening"].number();
      item["widening"].require(own.widening >= 0, "zero or more");
    }
    if (item.has("often_zero")) own.often_zero = item["often_zero"].number();
    for (const Field& stump : item["stumps"].items()) {
      const std::vector<Field> parts = stump.items();
      stump.require(parts.size() == 4 && parts[0].count() <= inputs, "a signal and three numbers");
      own.stumps.push_back(
          {parts[0].count(), parts[1].number(), parts[2].number(), parts[3].number()});
    }
  }
  object["residuals"].require(schema.task == Task::regress && all.size() == schema.targets.size(),
                              "one for each target of a regression");
  return all;
}

std::vector<Importance> read_importances(const Field& object) {
  std::vector<Importance> importances;
  if (!object.has("importances")) return importances;
  for (const Field& item : object["importances"].items()) {
    importances.push_back({item["column"].text(), item["loss"].number()});
    item["loss"].require(importances.back().loss >= 0, "zero or more");
  }
  return importances;
}

std::vector<Relation> read_relations(const Field& object) {
  std::vector<Relation> relations;
  if (!object.has("relations")) return relations;
  for (const Field& item : object["relations"].items()) {
    Relation& own = relations.emplace_back(Relation{{}, item["tolerance"].number()});
    for (const Field& term : item["terms"].items()) {
      Curve curve{term["knots"].numbers(), term["heights"].numbers()};
      term.require(
          curve.knots.size() >= 2 && curve.heights.size() == curve.knots.size() &&
              std::ranges::adjacent_find(curve.knots, std::greater_equal{}) == curve.knots.end(),
          "a height for each of two or more rising knots");
      own.terms.emplace_back(term["name"].text(), std::move(curve));
    }
  }
  return relations;
}

}  // namespace growmlp
