#pragma once

#include "methods/auto/select/select.hpp"

namespace growmlp::automatic {

/// A candidate of growth's, trained on the split's held-out rows too. Synthetic rows with the
/// answers of an ensemble, if one is given, pass much of its steadiness on.
Network trained_on_all_rows(const Context& context, const Split& split, const Candidate& candidate,
                            const Teacher* ensemble, const Deadline& deadline);

/// The chosen model, with its curve. One that growth found has so far seen only a fold's rows, so
/// it is trained once more, on all of them.
Model finish(const Context& context, const Plan& plan, const Selection& selection,
             const Teacher& teacher, const Deadline& deadline);

}  // namespace growmlp::automatic
