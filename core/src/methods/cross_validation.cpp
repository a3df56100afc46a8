#include "methods/cross_validation.hpp"

#include <numeric>

#include "methods/checks.hpp"
#include "validation/split.hpp"

namespace growmlp {

void check_folds(size_t folds, const Table& table) {
  require(folds >= 2 && folds <= table.rows() / 2, "--cv", "must be from 2 to half the rows");
}

CrossValidated cross_validate(const Job& job) {
  const size_t folds = job.options.cv.value();
  FitOptions options = job.options;
  options.cv.reset();
  // The table as a whole has been checked.
  options.roles.keep_last_row = true;
  options.on_warning = nullptr;
  options.on_schema = nullptr;
  auto* automatic = std::get_if<AutomaticMethod>(&options.method);
  const auto* backprop = std::get_if<BackpropMethod>(&options.method);
  if (automatic != nullptr) automatic->checkpoint.reset();
  // A fold's few whole numbers could otherwise be taken for classes.
  if (!(automatic != nullptr && automatic->from) && !(backprop != nullptr && backprop->from))
    options.roles.task = job.schema.task;

  // Rows in time are cut into one more stretch than folds, since the first has nothing before it.
  const bool in_time = automatic != nullptr && automatic->order;
  const size_t rows = job.table.rows();
  std::vector<size_t> parts(rows);
  for (size_t row = 0; row < rows; ++row) parts[row] = folds - row * (folds + 1) / rows;
  if (!in_time) {
    parts = deal_into_folds(job.schema, job.table,
                            automatic != nullptr ? automatic->groups : std::nullopt, folds,
                            Random(options.seed).fork("cv"));
  }
  std::vector<double> errors;
  for (size_t fold = 0; fold < folds; ++fold) {
    std::vector<size_t> training;
    std::vector<size_t> held_out;
    for (size_t row = 0; row < rows; ++row) {
      if (parts[row] == fold) held_out.push_back(row);
      if (in_time ? parts[row] > fold : parts[row] != fold) training.push_back(row);
    }
    require(!held_out.empty(), "--cv", "must be at most the number of groups, or of distinct rows");
    const Model model = fit(job.table.select(training), options).model;
    errors.push_back(
        score(model, job.table.select(held_out), {Device::cpu, options.hardware.threads}).error);
  }
  CrossValidated result{std::reduce(errors.begin(), errors.end()) / static_cast<double>(folds)};
  for (const double error : errors) {
    result.spread = std::hypot(result.spread,
                               (error - result.error) / std::sqrt(static_cast<double>(folds - 1)));
  }
  return result;
}

}  // namespace growmlp
