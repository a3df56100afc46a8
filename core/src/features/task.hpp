// Whether a target of whole numbers holds quantities, or the codes of classes.
#pragma once

#include "growmlp/dataset.hpp"

namespace growmlp {

/// `schema` is that of a regression on the table, whose rows all have its one target. Where the
/// values and the inputs leave a doubt, up to ten values are classes. docs/input.md has the rules.
Task task_by_evidence(const Schema& schema, const Table& table, const WarningHandler& warn);

}  // namespace growmlp
