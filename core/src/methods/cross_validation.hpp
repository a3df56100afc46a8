#pragma once

#include "methods/job.hpp"

namespace growmlp {

/// Throws InputError unless the table can be cut into so many folds.
void check_folds(size_t folds, const Table& table);
/// The options for one of the fits that `options.cv` asks for: 0 is the main one, and the folds
/// follow. Each gets an equal share of the time limit and of the progress bar.
FitOptions share_of_fits(const FitOptions& options, size_t index);
/// Repeats the job's whole fit without each of `options.cv` folds, and scores it on that fold.
/// Empty if the user interrupts, since fits that were cut short say nothing of the model.
std::optional<CrossValidated> cross_validate(const Job& job, const FitOptions& given,
                                             const Dependence& dependence);

}  // namespace growmlp
