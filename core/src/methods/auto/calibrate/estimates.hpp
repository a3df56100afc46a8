// The figures that a fit reports from its held-out rows.
#pragma once

#include "validation/held_out.hpp"

namespace growmlp::automatic {

/// A result, and the rows that it is of. It may cover only the first of them.
struct OutOfFold {
  const HeldOutRows& rows;
  const Evaluation& result;
};

/// The errors and losses. It has no linear model's.
Estimates estimates_of(const Schema& schema, const Evaluation& expected,
                       const Evaluation& constant);

void set_given_threshold(const AutomaticMethod& method, Model& model);

/// Chooses the model's threshold, if the method has a rule for it. Then adds the AUC and the
/// recalls, and brings the error up to date. No row is judged by a threshold that it helped to
/// choose.
void add_class_figures(const AutomaticMethod& method, const OutOfFold& judged, Model& model,
                       Estimates& estimates);

}  // namespace growmlp::automatic
