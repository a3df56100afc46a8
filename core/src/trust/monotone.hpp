// Monotone networks. Every activation of a stack rises, so a unit moves one way with a column if
// each of its weights agrees with the way that the weight's signal moves.
#pragma once

#include "growmlp/model.hpp"
#include "growmlp/population.hpp"

namespace growmlp {

/// Whether the signs of the weights prove that the model keeps to its inputs' directions.
bool is_monotone(const Model& model);

/// Prunes the weights that could break those directions. A hidden unit goes the way that most of
/// its weights point.
void prune_contrary_weights(const Schema& schema, CurvedNetwork& network);

/// For a new network: gives its units both ways in turn and their weights the signs to match, and
/// frees every third unit from the constrained signals, so that it can fit the other inputs freely.
/// The constrained curves start as rising ones, and replace their plain inputs. Targets whose
/// directions differ share no hidden unit.
void start_monotone(const Schema& schema, CurvedNetwork& start);

/// Replaces each constrained curve by the nearest that never falls.
void make_curves_rise(const Schema& schema, std::span<InputCurve> curves);

}  // namespace growmlp
