// The last training of the network that was chosen.
#pragma once

#include "methods/auto/split.hpp"
#include "methods/auto/trainer.hpp"
#include "methods/auto/trials.hpp"

namespace growmlp::automatic {

/// On the rows that it was grown on, held-out ones too, and on a small table taught by `teachers`.
Network finish_in_memory(Trainer& trainer, const Trial& trial, const Split& split,
                         std::span<const Network* const> teachers);

/// In whole passes over a large table, for a network that was grown on a sample.
Network finish_in_passes(Trainer& trainer, const Schema& schema, const Trial& trial);

}  // namespace growmlp::automatic
