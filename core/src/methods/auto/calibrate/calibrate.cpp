#include "methods/auto/calibrate/calibrate.hpp"

#include "engine/threads.hpp"
#include "engine/tile_reader.hpp"
#include "methods/auto/calibrate/centring.hpp"
#include "methods/auto/calibrate/estimates.hpp"
#include "methods/auto/distil/transfer_set.hpp"
#include "methods/auto/teacher/synthetic_rows.hpp"
#include "trust/intervals.hpp"
#include "trust/relations.hpp"
#include "validation/counters.hpp"

namespace growmlp::automatic {
namespace {

/// Rows that take the place of new ones, since a student has seen every real row through its
/// teacher. Each is made near a held-out row. Its truth is the teacher's answer, plus the teacher's
/// out-of-fold residual on that row. So a network's errors on them hold both the teacher's error
/// and its own gap from the teacher.
struct CalibrationRows {
  Table real;
  Table synthetic;
  std::vector<double> truths;
  /// The real rows' own targets, and how many rows were trained on. None where rows come in groups
  /// or in time.
  std::vector<double> targets{};
  size_t training_rows = 0;
  /// Real rows that no network has trained on, if there are any. They set the intervals' scale.
  std::optional<Part> unseen{};
};

std::vector<double> difference(std::span<const double> left, std::vector<double> right) {
  std::ranges::transform(left, right, right.begin(), std::minus{});
  return right;
}

/// Of one column of a matrix.
double mean_size(std::span<const double> values, size_t column, size_t width) {
  double sum = 0;
  double count = 0;
  for (size_t i = column; i < values.size(); i += width) {
    if (std::isnan(values[i])) continue;
    sum += std::abs(values[i]);
    ++count;
  }
  return sum / count;
}

std::vector<double> targets_of(const Schema& schema, std::span<const Part> parts) {
  std::vector<double> all;
  for_each_row(rows_with_gaps(schema, parts), [&](auto, auto targets, double, size_t) {
    all.insert(all.end(), targets.begin(), targets.end());
  });
  return all;
}

/// A network with far fewer parameters than rows cannot have learned their noise, so its own
/// residuals serve, once corrected as in generalised cross-validation.
std::vector<Residuals> residuals_of(const Model& model, const CalibrationRows& calibration) {
  constexpr size_t kRowsPerParameter = 8;
  const size_t parameters = model.parameters();
  const bool small = kRowsPerParameter * parameters <= calibration.training_rows;
  std::vector<double> residuals =
      small ? difference(calibration.targets, answers_for(model, calibration.real))
            : difference(calibration.truths, answers_for(model, calibration.synthetic));
  for (size_t i = 0; i < residuals.size() && small; ++i) {
    residuals[i] /=
        1 - static_cast<double>(parameters) / static_cast<double>(calibration.training_rows);
  }
  // The noise is that of the real row.
  std::vector<Residuals> all = measure_residuals(model, calibration.real, residuals);
  if (const auto& unseen = calibration.unseen) {
    rescale_residuals(
        all, model, unseen->table,
        difference(targets_of(model.schema, {&*unseen, 1}), answers_for(model, unseen->table)));
  }
  return all;
}

/// `residuals` are those of the split's first held-out rows.
CalibrationRows make_calibration_rows(const Context& context, const Schema& schema,
                                      const Split& split, std::span<const double> residuals,
                                      const Teacher& teacher) {
  const StudentSettings& settings = context.settings.students;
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
    parts.push_back({table.select(rows)});
    first += table.rows();
  }
  // With no targets, an exposure gives no weights. So each real row starts one synthetic row.
  std::vector<Part> starts = parts;
  for (Part& part : starts) part.targets = TableRows::Targets::zero;
  const RowSynthesiser synthesiser(schema, starts, false);
  const Part made =
      synthesiser.make(count, settings.judging_perturbation, context.random("calibration rows"));
  Predictor predictor(context, {made});
  const std::vector<double> answers = as_answers(teacher.outputs(predictor), schema);
  // Near a row that it has seen, the teacher leans towards that row's noise and a small student
  // does not. Random signs keep that noise from being counted twice, in the residual and in the
  // gap. Counts and amounts keep their signs, which tell where they are zero.
  const bool flips = loss_of(schema).link == Link::identity;
  Random signs = context.random("signs");
  for (size_t i = 0; i < truths.size(); ++i)
    truths[i] = answers[i] + (signs.below(2) == 0 || !flips ? truths[i] : -truths[i]);
  CalibrationRows result{synthesiser.make(count, {.swap = 0, .jitter = 0}, Random(0)).table,
                         made.table, std::move(truths)};
  if (split.validation == Validation::random) {
    result.targets = targets_of(schema, parts);
    result.training_rows = context.job.table.rows();
  }
  return result;
}

/// The blend's out-of-fold residuals, scaled down by what the whole blend gains over one fold of
/// it, through having more networks and more rows.
std::vector<double> final_residuals(const Context& context, const Schema& schema,
                                    const Split& split, std::vector<double> residuals,
                                    std::span<const Candidate> blend) {
  constexpr size_t kRows = 1000;
  constexpr double kMostGain = 0.5;
  // The same rows chose the blend, which has taken about this much of the gain already.
  constexpr double kGainFromChoice = 0.06;
  // More rows or networks do nothing against drift, and do not move a count's zeros.
  if (split.validation == Validation::later_rows || loss_of(schema).link != Link::identity)
    return residuals;
  std::vector<Candidate> first_fold(blend.begin(), blend.end());
  for (Candidate& each : first_fold) each.keep_members(0, 1);
  const Part seen{draw_sample({}, split.parts[1].table, kRows, context.random("seen")).table};
  Predictor near(
      context, {RowSynthesiser(schema, {&seen, 1}, false)
                    .make(kRows, context.settings.students.perturbation, context.random("gaps"))});
  const std::vector<double> gaps = difference(as_answers(near.outputs(blend), schema),
                                              as_answers(near.outputs(first_fold), schema));
  const std::vector<double> misses =
      difference(targets_of(schema, {&seen, 1}),
                 as_answers(Predictor(context, {seen}).outputs(first_fold), schema));
  const bool gains_rows =
      split.training_rows() == context.job.table.rows() && (split.final_parts & 1U) != 0;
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
    const double gain = std::fmax(by_networks + by_rows - kGainFromChoice, 0);
    const double factor = std::sqrt(1 - std::fmin(gain, kMostGain));
    for (size_t i = c; i < residuals.size(); i += width) residuals[i] *= factor;
  }
  return residuals;
}

/// Measures the model's residuals, and those of the smaller networks on its curve.
void add_residuals(Model& model, const CalibrationRows& calibration, size_t threads) {
  std::vector<Residuals> whole;
  // The largest first, so that the threads end together.
  parallel_for(threads, model.curve.size() + 1, [&](size_t index, size_t /*thread*/) {
    if (index == 0) {
      whole = residuals_of(model, calibration);
    } else if (CurvePoint& point = model.curve[model.curve.size() - index]; point.kept) {
      Model own{model.schema, point.kept->network};
      own.schema.inputs = point.kept->inputs;
      point.residuals = residuals_of(own, calibration);
    }
  });
  model.residuals = std::move(whole);
}

}  // namespace

Outcome calibrate(const Context& context, const Plan& plan, Model model, const Selection& selection,
                  const RaceResult& raced, const Teacher& teacher) {
  // Every later row would break a relation with the time.
  Schema measured = plan.schema;
  for (const std::string& column : plan.doubtful_columns)
    measured = without_column(measured, column);
  model.relations = find_relations(measured, context.job.table, context.job.threads());
  model.importances = raced.importances;
  set_given_threshold(context.method, model);
  const TeacherTraits& traits = teacher.traits();
  const Evaluation& expected = selection.chosen.held_out;
  Outcome outcome{.model = std::move(model),
                  .stop_reason = selection.stop_reason,
                  .dependence = plan.dependence};
  if (!traits.held_out) {
    outcome.teacher_gap = expected.error;
    return outcome;
  }
  if (plan.workload.held_out_rows == 0) {
    context.job.warn(
        "No class has a second row, so none can be held out and the error is unknown. Is this the "
        "right target?");
    return outcome;
  }
  // A student has no held-out rows, but is close to its teacher.
  const bool has_own = !expected.row_losses.empty();
  const bool on_race_rows = !has_own || !selection.chosen.comes_from_growth();
  const Split& judged = on_race_rows ? raced.split(plan) : plan.growth_split;
  const HeldOutRows held_out(plan.schema, judged.parts, judged.folds.size(), judged.validation);
  const OutOfFold out_of_fold{held_out, has_own ? expected : raced.held_out};
  outcome.estimates =
      estimates_of(plan.schema, expected, on_race_rows ? raced.constant : raced.grown_constant);
  outcome.estimates->linear_error = (on_race_rows ? raced.linear : raced.grown_linear).error;
  outcome.estimates->teacher_error = traits.held_out->error;
  outcome.estimates->validation = plan.dependence.validation;
  outcome.estimates->validation_reason = plan.dependence.reason;
  if (context.classifies()) {
    add_class_figures(context.method, out_of_fold, outcome.model, *outcome.estimates);
    return outcome;
  }
  centre(outcome.model, plan, out_of_fold);
  const Split& split = raced.split(plan);
  std::vector<double> residuals = traits.held_out->residuals;
  if (raced.ran_recipes)
    residuals = final_residuals(context, *traits.schema, split, std::move(residuals), raced.blend);
  CalibrationRows calibration =
      make_calibration_rows(context, *traits.schema, split, residuals, teacher);
  calibration.unseen = plan.calibration;
  // The streamed networks never train on the first fold's rows, and none does on given ones.
  if (plan.streams || split.validation == Validation::given) {
    calibration.unseen =
        Part{draw_sample({}, plan.split.parts[0].table, context.settings.students.judging_rows,
                         context.random("unseen"))
                 .table};
  }
  add_residuals(outcome.model, calibration, context.job.threads());
  return outcome;
}

}  // namespace growmlp::automatic
