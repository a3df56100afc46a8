#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Rows x targets, after any link, and scaled as the network sees the targets.
std::vector<double> answers_for(const Model& model, const Table& rows);

/// From the residuals that the model would have on these rows if they were new to it, which are in
/// the form of its answers, with NaN for a gap. Empty if they are too few.
std::vector<Residuals> measure_residuals(const Model& model, const Table& rows,
                                         std::span<const double> residuals);

/// Keeps the noise levels, and takes the quantiles from the residuals of rows that the model has
/// never seen. It changes nothing if they are too few.
void rescale_residuals(std::span<Residuals> all, const Model& model, const Table& rows,
                       std::span<const double> residuals);

}  // namespace growmlp
