// The keys of a model file for its loss, exposure, bounds and directions. A bound or a direction is
// one value for all the targets, or a list with one for each, which is null if it has none.
#pragma once

#include "model/layers_json.hpp"

namespace growmlp {

Json directions_to_json(std::span<const int> directions);
std::vector<int> read_directions(const Field& field);

void write_knowledge(const Schema& schema, Json& root);
/// The schema has its inputs and targets already.
void read_knowledge(const Field& root, Schema& schema);
/// Throws InputError unless these inputs suit the schema's targets and its exposure.
void check_knowledge(const Field& owner, const Schema& schema, std::span<const Variable> inputs);

}  // namespace growmlp
