#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// What `fit --json` prints.
std::string summary_json(const Fitted& fitted, const std::optional<Score>& test = {});

}  // namespace growmlp
