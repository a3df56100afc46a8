#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// `fit` on a back end of the caller's choice.
Fitted fit_on(const Backend& backend, const Table& table, const FitOptions& options);

}  // namespace growmlp
