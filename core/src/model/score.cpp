#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "engine/losses.hpp"
#include "features/encoding.hpp"
#include "growmlp/error.hpp"
#include "model/blocks.hpp"
#include "support/text.hpp"
#include "validation/ranked_rows.hpp"
#include "validation/sample.hpp"

namespace growmlp {
namespace {

Score score_classes(const Model& model, const Table& table, const Predicts& predicts,
                    const WarningHandler& warn) {
  const size_t classes = model.schema.classes.size();
  const size_t column = table.find(model.schema.targets[0].name);
  Score score{table.rows(), 0, {}, std::vector(classes, std::vector<size_t>(classes))};
  size_t right = 0;
  size_t unknown = 0;
  std::string first_unknown;
  std::vector<RankedRow> ranked;
  for_each_block(model, table, [&](const Table& block) {
    const Predictions predictions = predicts(block);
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
        ranked.push_back(
            {std::log(predictions.values[2 * row + 1] / predictions.values[2 * row]), truth == 1});
      }
      ++score.confusion[truth][predictions.classes[row]];
      score.log_loss -= std::log(
          std::max(predictions.values[row * classes + truth], std::numeric_limits<double>::min()));
    });
  });
  score.error = static_cast<double>(table.rows() - right) / static_cast<double>(table.rows());
  score.log_loss /= static_cast<double>(table.rows() - unknown);
  score.auc = area_under_roc(std::move(ranked));
  if (unknown > 0 && warn)
    warn(fmt::format("{}. {} such row(s) count as errors.", first_unknown, unknown));
  return score;
}

/// In long double, since squares of a user's units may overflow.
struct Sums {
  long double rows = 0;
  long double origin = 0;
  long double values = 0;
  long double squares = 0;
  long double errors = 0;
  long double losses = 0;

  void add(const LossEntry& loss, double predicted, double truth) {
    if (loss.logarithmic)
      std::tie(predicted, truth) = std::pair(std::log(predicted), std::log(truth));
    if (rows++ == 0) origin = truth;
    const long double error = static_cast<long double>(predicted) - truth;
    values += truth - origin;
    squares += (truth - origin) * (truth - origin);
    errors += error * error;
    if (loss.loss_name.empty() || predicted == truth) return;
    const double output = loss.link == Link::exponential ? std::log(predicted) : predicted;
    losses += predicted == 0 && loss.link == Link::exponential
                  ? INFINITY
                  : loss.usual_factor * loss.row_loss({&output, 1}, {&truth, 1});
  }
};

Score score_numbers(const Model& model, const Table& table, const Predicts& predicts) {
  const std::vector<Variable>& targets = model.schema.targets;
  const LossEntry loss = loss_of(model.schema);
  std::vector<Sums> all(targets.size());
  for_each_block(model, table, [&](const Table& block) {
    const Predictions predictions = predicts(block);
    std::vector<double> truths(block.rows());
    for (size_t c = 0; c < targets.size(); ++c) {
      const size_t column = block.find(targets[c].name);
      block.cells().read_numbers(column, 0, truths);
      Sums sums = all[c];
      for (size_t row = 0; row < truths.size(); ++row) {
        if (std::isnan(truths[row])) continue;
        if (loss.predicts_logarithm()) check_target(loss, block, column, row, truths[row]);
        sums.add(loss, predictions.values[row * targets.size() + c], truths[row]);
      }
      all[c] = sums;
    }
  });
  Score score{table.rows()};
  Sums total;
  for (const Sums& sums : all) {
    const long double scatter = sums.squares - sums.values * sums.values / sums.rows;
    score.r_squared.push_back(scatter > 0 ? static_cast<double>(1 - sums.errors / scatter) : NAN);
    score.errors.push_back(static_cast<double>(std::sqrt(sums.errors / sums.rows)));
    total.rows += sums.rows;
    total.errors += sums.errors;
    total.losses += sums.losses;
  }
  score.error = static_cast<double>(std::sqrt(total.errors / total.rows));
  if (!loss.loss_name.empty()) score.loss = static_cast<double>(total.losses / total.rows);
  return score;
}

}  // namespace

Score score_rows(const Model& model, const Table& table, const Predicts& predicts,
                 const WarningHandler& warn) {
  if (table.rows() == 0) throw InputError(table.source() + ": there are no rows to score.");
  return model.schema.task == Task::classify ? score_classes(model, table, predicts, warn)
                                             : score_numbers(model, table, predicts);
}

Score score_rows(const Model& model, const Table& table, const Hardware& hardware,
                 const WarningHandler& warn) {
  return score_rows(
      model, table, [&](const Table& block) { return predict(model, block, hardware); }, warn);
}

Score score(const Model& model, const Table& table, const Hardware& hardware,
            const WarningHandler& warn) {
  const Table kept =
      rows_with_targets(model.schema, conformed(model.schema, table, warn), warn, Gaps::kept);
  if (warn) inspect_inputs(model.schema, kept, warn);
  return score_rows(model, kept, hardware, warn);
}

}  // namespace growmlp
