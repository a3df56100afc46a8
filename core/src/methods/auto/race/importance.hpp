#pragma once

#include "methods/auto/training/predictor.hpp"

namespace growmlp::automatic {

/// How far the blend's loss rises on the split's held-out rows when each column is shuffled. Its
/// candidates' members must still be those of the folds.
std::vector<Importance> held_out_importances(const Context& context, const Split& split,
                                             std::span<const Candidate> blend);

}  // namespace growmlp::automatic
