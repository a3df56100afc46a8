#pragma once

#include "methods/auto/candidate.hpp"

namespace growmlp::automatic {

/// Sets the candidates' shares by greedy selection with replacement (Caruana and others, 2004), and
/// returns how that blend does out of fold. The shares include its inverse temperature.
Evaluation blend(std::span<Candidate> candidates, const HeldOutRows& held_out, size_t picks);

}  // namespace growmlp::automatic
