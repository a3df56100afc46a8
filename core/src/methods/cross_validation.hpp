#pragma once

#include "methods/job.hpp"

namespace growmlp {

/// Throws InputError unless the table can be cut into so many folds.
void check_folds(size_t folds, const Table& table);
/// Repeats the job's whole fit without each of `options.cv` folds, and scores it on that fold.
CrossValidated cross_validate(const Job& job);

}  // namespace growmlp
