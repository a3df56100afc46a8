// The last training of a network that growth found.
#pragma once

#include "methods/auto/trials.hpp"

namespace growmlp::automatic {

/// Made-up rows, and a teacher's answers for them: scaled targets, or probabilities.
struct TaughtRows {
  Table table;
  std::vector<double> answers;
};

/// On the split's rows, held-out ones too. Taught rows pass much of an ensemble's steadiness on.
Network finish_on_split(Session& session, const Schema& schema, const Trial& trial,
                        const Split& split, const std::optional<TaughtRows>& taught);

/// In whole passes over a table that is too large to hold.
Network finish_on_table(Session& session, const Schema& schema, const Trial& trial);

}  // namespace growmlp::automatic
