#include "methods/auto/stand_ins.hpp"

#include "engine/tile_reader.hpp"
#include "methods/auto/made_up_rows.hpp"
#include "trust/intervals.hpp"

namespace growmlp::automatic {
namespace {

std::vector<double> difference(std::span<const double> left, std::vector<double> right) {
  std::ranges::transform(left, right, right.begin(), std::minus{});
  return right;
}

/// Of one column of a matrix.
double mean_size(std::span<const double> values, size_t column, size_t width) {
  double sum = 0;
  for (size_t i = column; i < values.size(); i += width) sum += std::abs(values[i]);
  return sum * static_cast<double>(width) / static_cast<double>(values.size());
}

std::vector<double> targets_of(const Schema& schema, std::span<const Part> parts) {
  std::vector<double> all;
  for_each_row(JoinedRows(schema, parts), [&](auto, auto targets, double, size_t) {
    all.insert(all.end(), targets.begin(), targets.end());
  });
  return all;
}

/// A network with far fewer parameters than rows cannot have learned their noise, so its own
/// residuals serve too, once corrected as in generalised cross-validation. Both kinds err on the
/// large side.
std::vector<Residuals> residuals_of(const Model& model, const StandIns& stand_ins) {
  constexpr size_t kRowsPerParameter = 8;
  std::vector<double> residuals =
      difference(stand_ins.truths, outputs_for(model, stand_ins.made_up));
  const size_t parameters = model.parameters();
  if (kRowsPerParameter * parameters <= stand_ins.training_rows) {
    std::vector<double> own = difference(stand_ins.targets, outputs_for(model, stand_ins.real));
    for (double& residual : own) {
      residual /=
          1 - static_cast<double>(parameters) / static_cast<double>(stand_ins.training_rows);
    }
    if (mean_size(own, 0, 1) < mean_size(residuals, 0, 1)) residuals = std::move(own);
  }
  // The noise is that of the real row.
  return measure_residuals(model, stand_ins.real, residuals);
}

}  // namespace

StandIns make_stand_ins(const Session& session, const Schema& schema, const Split& split,
                        std::span<const double> residuals, const Labeller& teacher) {
  const StudentSettings& settings = session.settings().students;
  const size_t width = schema.outputs();
  const size_t stride = residuals.size() / width / settings.judging_rows + 1;
  std::vector<Part> parts;
  std::vector<double> truths;
  size_t count = 0;
  for (size_t part = 0, first = 0; first * width < residuals.size(); ++part) {
    const Table& table = split.parts[part].table;
    std::vector<size_t> rows;
    for (size_t row = 0; row < table.rows(); row += stride, ++count) {
      rows.push_back(row);
      std::ranges::copy(residuals.subspan((first + row) * width, width),
                        std::back_inserter(truths));
    }
    // With equal weights, each real row is the start of one made-up row, in order.
    parts.push_back({table.select(rows)});
    first += table.rows();
  }
  const Part made = RowMaker(schema, parts, false)
                        .make(count, settings.judging_perturbation, session.random("stand-ins"));
  Predictor predictor(session, {made});
  const std::vector<double> answers = teacher(predictor);
  for (size_t i = 0; i < truths.size(); ++i) truths[i] += answers[i];
  StandIns result{
      RowMaker(schema, parts, false).make(count, {.swap = 0, .jitter = 0}, Random(0)).table,
      made.table, std::move(truths)};
  if (!split.in_time && !session.method().groups) {
    result.targets = targets_of(schema, parts);
    result.training_rows = session.job().table.rows();
  }
  return result;
}

std::vector<double> final_residuals(const Session& session, const Schema& schema,
                                    const Split& split, std::vector<double> residuals,
                                    std::span<const Contestant> blend) {
  constexpr size_t kRows = 1000;
  constexpr double kMostGain = 0.5;
  // More rows or networks do nothing against drift.
  if (split.in_time) return residuals;
  std::vector<Contestant> first_fold(blend.begin(), blend.end());
  for (Contestant& each : first_fold)
    each.networks.resize(std::min<size_t>(each.networks.size(), 1));
  const Part seen{draw_sample({}, split.parts[1].table, kRows, session.random("seen")).table};
  Predictor near(session, {RowMaker(schema, {&seen, 1}, false)
                               .make(kRows, session.settings().students.perturbation,
                                     session.random("gaps"))});
  const std::vector<double> gaps = difference(near.outputs(blend), near.outputs(first_fold));
  const std::vector<double> misses =
      difference(targets_of(schema, {&seen, 1}), Predictor(session, {seen}).outputs(first_fold));
  const bool gains_rows =
      split.training_rows() == session.job().table.rows() && (split.final_parts & 1U) != 0;
  const double unseen = gains_rows ? static_cast<double>(split.parts[0].table.rows()) /
                                         static_cast<double>(split.rows())
                                   : 0;

  const size_t width = schema.outputs();
  for (size_t c = 0; c < width; ++c) {
    const double error = mean_size(residuals, c, width);
    // A member's squared error is the average's, plus that of the gap between them (Krogh and
    // Vedelsby, 1995).
    const double by_networks = std::pow(mean_size(gaps, c, width) / error, 2);
    // The noise lies between the errors on seen and on unseen rows, and the rest falls as 1 / rows.
    const double by_rows = unseen * std::fmax(0, 1 - mean_size(misses, c, width) / error);
    const double factor = std::sqrt(1 - std::fmin(by_networks + by_rows, kMostGain));
    for (size_t i = c; i < residuals.size(); i += width) residuals[i] *= factor;
  }
  return residuals;
}

void add_residuals(Model& model, const StandIns& stand_ins) {
  model.residuals = residuals_of(model, stand_ins);
  for (CurvePoint& point : model.curve) {
    if (!point.kept) continue;
    Model own{model.schema, point.kept->network};
    own.schema.inputs = point.kept->inputs;
    point.residuals = residuals_of(own, stand_ins);
  }
}

}  // namespace growmlp::automatic
