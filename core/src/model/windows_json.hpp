// A model's channels and features, as its file holds them.
#pragma once

#include "growmlp/model.hpp"
#include "support/json_file.hpp"

namespace growmlp {

Json windowing_to_json(const Windowing& windowing);
/// Refuses whatever could read past a window, or overflow.
Windowing read_windowing(const Field& field);
/// Throws InputError unless each of these is a number that reads one of the schema's features.
void check_window_inputs(const Field& field, const Schema& schema,
                         std::span<const Variable> inputs);

}  // namespace growmlp
