#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// What `fit --json` prints.
std::string summary_json(const Fitted& fitted, const std::optional<Score>& test = {});

/// What a report shows of the fit, from such a summary.
FitReport report_in(const std::string& summary);

}  // namespace growmlp
