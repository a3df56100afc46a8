// A column that multiplies the prediction, such as the years that a policy ran.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Throws InputError, by place, unless every row has an exposure above zero.
Variable measure_exposure(const Table& table, const std::string& name);

/// The exposures of the rows from `first` on, over the training average. A missing one gives 1.
/// Throws InputError, by place, at a negative one.
void read_exposures(const Variable& exposure, const Table& table, size_t first,
                    std::span<double> factors);
/// The same for all the rows. They are 1 if the schema has no exposure.
std::vector<double> exposure_factors(const Schema& schema, const Table& table);

/// A fit's networks predict rates and never see the exposure. This makes it the last input of the
/// model and of those on its curve, with no weights, so that predictions and exports can read it.
Model with_exposure_input(Model model);

}  // namespace growmlp
