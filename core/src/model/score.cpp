#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "engine/losses.hpp"
#include "features/encoding.hpp"
#include "growmlp/error.hpp"
#include "model/blocks.hpp"
#include "support/text.hpp"
#include "validation/sample.hpp"

namespace growmlp {
namespace {

/// The chance that a row of the second class outranks one of the first. A tie counts half.
double area_under_roc(std::vector<double>& first, std::span<const double> second) {
  std::ranges::sort(first);
  double wins = 0;
  for (const double value : second) {
    const auto [lower, upper] = std::equal_range(first.begin(), first.end(), value);
    wins += static_cast<double>(lower - first.begin()) + static_cast<double>(upper - lower) / 2;
  }
  return wins / static_cast<double>(first.size()) / static_cast<double>(second.size());
}

Score score_classes(const Model& model, const Table& table, const Hardware& hardware,
                    const WarningHandler& warn) {
  const size_t classes = model.schema.classes.size();
  const size_t column = table.find(model.schema.targets[0].name);
  Score score{table.rows(), 0, {}, std::vector(classes, std::vector<size_t>(classes))};
  size_t right = 0;
  size_t unknown = 0;
  std::string first_unknown;
  std::array<std::vector<double>, 2> log_odds;
  for_each_block(model, table, [&](const Table& block) {
    const Predictions predictions = predict(model, block, hardware);
    for_each_class(model.schema, block, [&](size_t row, size_t truth) {
      if (truth >= classes) {
        if (unknown++ == 0) {
          first_unknown = fmt::format("{}: the model has no class {}", block.place(column, row),
                                      quote(block.text(column, row)));
        }
        return;
      }
      right += static_cast<size_t>(truth == predictions.classes[row]);
      if (classes == 2) {
        log_odds.at(truth).push_back(
            std::log(predictions.values[2 * row + 1] / predictions.values[2 * row]));
      }
      ++score.confusion[truth][predictions.classes[row]];
      score.log_loss -= std::log(
          std::max(predictions.values[row * classes + truth], std::numeric_limits<double>::min()));
    });
  });
  score.error = static_cast<double>(table.rows() - right) / static_cast<double>(table.rows());
  score.log_loss /= static_cast<double>(table.rows() - unknown);
  if (!log_odds[0].empty() && !log_odds[1].empty())
    score.auc = area_under_roc(log_odds[0], log_odds[1]);
  if (unknown > 0 && warn)
    warn(fmt::format("{}. {} such row(s) count as errors.", first_unknown, unknown));
  return score;
}

/// In long double, since squares of a user's units may overflow.
struct Sums {
  long double origin = 0;
  long double values = 0;
  long double squares = 0;
  long double errors = 0;
};

Score score_numbers(const Model& model, const Table& table, const Hardware& hardware) {
  const std::vector<Variable>& targets = model.schema.targets;
  std::vector<Sums> all;
  all.reserve(targets.size());
  const bool logarithmic = loss_of(model.schema).logarithmic;
  for (const Variable& target : targets)
    all.push_back({logarithmic ? 0 : table.number(table.find(target.name), 0)});
  for_each_block(model, table, [&](const Table& block) {
    const Predictions predictions = predict(model, block, hardware);
    std::vector<double> truths(block.rows());
    for (size_t c = 0; c < targets.size(); ++c) {
      const size_t column = block.find(targets[c].name);
      block.cells().read_numbers(column, 0, truths);
      Sums sums = all[c];
      for (size_t row = 0; row < truths.size(); ++row) {
        const long double truth =
            logarithmic ? logarithm_at(block, column, row, truths[row]) : truths[row];
        const double predicted = predictions.values[row * targets.size() + c];
        const long double error = (logarithmic ? std::log(predicted) : predicted) - truth;
        sums.values += truth - sums.origin;
        sums.squares += (truth - sums.origin) * (truth - sums.origin);
        sums.errors += error * error;
      }
      all[c] = sums;
    }
  });
  Score score{table.rows()};
  const auto rows = static_cast<long double>(table.rows());
  long double errors = 0;
  for (const Sums& sums : all) {
    const long double scatter = sums.squares - sums.values * sums.values / rows;
    score.r_squared.push_back(scatter > 0 ? static_cast<double>(1 - sums.errors / scatter) : NAN);
    score.errors.push_back(static_cast<double>(std::sqrt(sums.errors / rows)));
    errors += sums.errors;
  }
  score.error =
      static_cast<double>(std::sqrt(errors / rows / static_cast<long double>(all.size())));
  return score;
}

}  // namespace

Score score_rows(const Model& model, const Table& table, const Hardware& hardware,
                 const WarningHandler& warn) {
  if (table.rows() == 0) throw InputError(table.source() + ": there are no rows to score.");
  return model.schema.task == Task::classify ? score_classes(model, table, hardware, warn)
                                             : score_numbers(model, table, hardware);
}

Score score(const Model& model, const Table& table, const Hardware& hardware,
            const WarningHandler& warn) {
  const Table kept = rows_with_targets(model.schema, conformed(model.schema, table), warn);
  if (warn) inspect_inputs(model.schema, kept, warn);
  return score_rows(model, kept, hardware, warn);
}

}  // namespace growmlp
