// A model's residuals and relations, as its file holds them.
#pragma once

#include "growmlp/model.hpp"
#include "support/json_file.hpp"

namespace growmlp {

Json residuals_to_json(std::span<const Residuals> all);
Json relations_to_json(std::span<const Relation> relations);

/// Each is empty if the object lacks its key. The residuals are of a network with so many inputs.
std::vector<Residuals> read_residuals(const Field& object, const Schema& schema, size_t inputs);
std::vector<Importance> read_importances(const Field& object);
std::vector<Relation> read_relations(const Field& object);

}  // namespace growmlp
