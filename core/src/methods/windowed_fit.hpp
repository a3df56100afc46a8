// A fit of recordings is an ordinary fit of a table of their windows' features.
#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// Cuts the samples into windows, chooses the features, and calls `fit_table` on those. That must
/// pass its schema through `complete` before anything else sees it.
Fitted fit_windows(
    const Table& samples, const FitOptions& options,
    const std::function<Fitted(const Table&, const FitOptions&,
                               const std::function<void(Schema&)>& complete)>& fit_table);

}  // namespace growmlp
