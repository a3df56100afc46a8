#include "methods/cross_validation.hpp"

#include <numeric>

#include "methods/checks.hpp"
#include "support/numbers.hpp"
#include "validation/time_order.hpp"

namespace growmlp {

void check_folds(size_t folds, const Table& table) {
  require(folds >= 2 && folds <= table.rows() / 2, "--cv", "must be from 2 to half the rows");
}

FitOptions share_of_fits(const FitOptions& options, size_t index) {
  const auto fits = static_cast<double>(options.cv.value_or(0) + 1);
  FitOptions own = options;
  own.cv.reset();
  auto* automatic = std::get_if<AutomaticMethod>(&own.method);
  if (automatic != nullptr && automatic->max_seconds) *automatic->max_seconds /= fits;
  if (!options.on_progress) return own;
  own.on_progress = [show = options.on_progress, index, fits](Progress progress) {
    progress.fraction = (static_cast<double>(index) + std::min(progress.fraction, 1.0)) / fits;
    show(progress);
  };
  return own;
}

std::optional<CrossValidated> cross_validate(const Job& job, const FitOptions& given,
                                             const Dependence& dependence) {
  const size_t folds = given.cv.value();
  FitOptions options = given;
  // The table as a whole has been checked.
  options.roles.keep_last_row = true;
  options.on_warning = nullptr;
  options.on_schema = nullptr;
  auto* automatic = std::get_if<AutomaticMethod>(&options.method);
  const auto* backprop = std::get_if<BackpropMethod>(&options.method);
  if (automatic != nullptr) {
    automatic->checkpoint.reset();
    automatic->loss = job.schema.loss;
  }
  // A fold's few whole numbers could otherwise be taken for classes.
  if (!(automatic != nullptr && automatic->from) && !(backprop != nullptr && backprop->from))
    options.roles.task = job.schema.task;

  // Rows in time are cut into one more stretch than folds, since the first has nothing before it.
  const bool in_time = dependence.validation == Validation::later_rows;
  const Table table = in_time ? earliest_first(job.table, dependence) : job.table;
  const size_t rows = job.table.rows();
  std::vector<size_t> parts(rows);
  for (size_t row = 0; row < rows; ++row) parts[row] = folds - row * (folds + 1) / rows;
  if (!in_time) {
    parts = deal_into_folds(job.schema, table, dependence, folds, Random(options.seed).fork("cv"));
  }
  const auto interrupted = [&] {
    if (automatic == nullptr || !automatic->interrupted) return false;
    const bool own = automatic->interrupted();
    return job.cluster == nullptr ? own : job.cluster->any(own);
  };
  std::vector<double> errors;
  for (size_t fold = 0; fold < folds && !interrupted(); ++fold) {
    std::vector<size_t> training;
    std::vector<size_t> held_out;
    for (size_t row = 0; row < rows; ++row) {
      if (parts[row] == fold) held_out.push_back(row);
      if (in_time ? parts[row] > fold : parts[row] != fold) training.push_back(row);
    }
    require(!held_out.empty(), "--cv",
            "must be at most the number of groups, runs or distinct rows");
    const Model model = fit(table.select(training), share_of_fits(options, fold + 1)).model;
    errors.push_back(
        score(model, table.select(held_out), {Device::cpu, options.hardware.threads}).error);
  }
  if (interrupted()) {
    job.warn("The cross-validation was interrupted, so it gives no error.");
    return std::nullopt;
  }
  CrossValidated result{std::reduce(errors.begin(), errors.end()) / static_cast<double>(folds)};
  for (const double error : errors) {
    result.spread = in_quadrature(
        result.spread, (error - result.error) / std::sqrt(static_cast<double>(folds - 1)));
  }
  return result;
}

}  // namespace growmlp
