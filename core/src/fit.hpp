#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// The columns and classes that a fit with these options starts from.
Schema schema_for(const Table& table, const FitOptions& options);

/// `fit` on a back end of the caller's choice.
Fitted fit_on(const Backend& backend, const Table& table, const FitOptions& options);

}  // namespace growmlp
