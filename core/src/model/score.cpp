#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "data/encoding.hpp"
#include "data/text.hpp"
#include "growmlp/error.hpp"

namespace growmlp {
namespace {

Score score_classes(const Schema& schema, const Table& table, const Predictions& predictions,
                    const WarningHandler& warn) {
  const std::vector<size_t> truth = read_classes(schema, table);
  const size_t classes = schema.classes.size();
  const size_t unknown = std::ranges::count(truth, kUnknownClass);
  Score score{table.rows(), 0, {}, std::vector(classes, std::vector<size_t>(classes))};
  size_t wrong = unknown;
  for (size_t row = 0; row < truth.size(); ++row) {
    if (truth[row] == kUnknownClass) continue;
    wrong += static_cast<size_t>(truth[row] != predictions.classes[row]);
    ++score.confusion[truth[row]][predictions.classes[row]];
    const double probability = std::max(predictions.values[row * classes + truth[row]],
                                        std::numeric_limits<double>::min());
    score.log_loss -= std::log(probability) / static_cast<double>(truth.size() - unknown);
  }
  score.error = static_cast<double>(wrong) / static_cast<double>(truth.size());
  if (unknown > 0 && warn) {
    const size_t row = std::ranges::find(truth, kUnknownClass) - truth.begin();
    const size_t column = table.find(schema.targets[0].name);
    warn(fmt::format("{}: the model has no class {}. {} such row(s) count as errors.",
                     table.place(column, row), quote(table.text(column, row)), unknown));
  }
  return score;
}

/// Lengths are added with hypot, since squares of a user's units may overflow.
Score score_numbers(const Schema& schema, const Table& table, const Predictions& predictions) {
  Score score{table.rows()};
  const size_t count = schema.targets.size();
  for (size_t c = 0; c < count; ++c) {
    const size_t column = table.find(schema.targets[c].name);
    double mean = 0;
    double scatter = 0;
    double errors = 0;
    for (size_t row = 0; row < table.rows(); ++row) {
      const double value = table.number(column, row);
      const auto seen = static_cast<double>(row + 1);
      scatter = std::hypot(scatter, (value - mean) * std::sqrt(1 - 1 / seen));
      mean += (value - mean) / seen;
      errors = std::hypot(errors, predictions.values[row * count + c] - value);
    }
    score.r_squared.push_back(scatter > 0 ? 1 - std::pow(errors / scatter, 2) : NAN);
    score.error = std::hypot(score.error, errors);
  }
  score.error /= std::sqrt(static_cast<double>(predictions.values.size()));
  return score;
}

}  // namespace

Score score(const Model& model, const Table& table, const Hardware& hardware,
            const WarningHandler& warn) {
  if (table.rows() == 0) throw InputError(table.source() + ": there are no rows to score.");
  const Predictions predictions = predict(model, table, hardware);
  return model.schema.task == Task::classify ? score_classes(model.schema, table, predictions, warn)
                                             : score_numbers(model.schema, table, predictions);
}

}  // namespace growmlp
