#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

/// The table's columns on which a prediction depends.
std::vector<std::string> columns_read(const Model& model);

/// What `fit --json` prints.
std::string summary_json(const Fitted& fitted, const std::optional<Score>& test = {});

/// What a report shows of the fit, from such a summary.
FitReport report_in(const std::string& summary);

}  // namespace growmlp
