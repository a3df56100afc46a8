#include "methods/auto/distil/transfer_set.hpp"

#include <algorithm>

#include "engine/losses.hpp"
#include "engine/tile_reader.hpp"
#include "methods/auto/teacher/synthetic_rows.hpp"
#include "support/numbers.hpp"

namespace growmlp::automatic {

namespace {

/// What a miss adds to the loss of the true quantile, under noise of a usual shape that has this
/// loss. It grows as the square times the noise's density, and far out as the miss itself.
double added_pinball_loss(double miss, double quantile, double own_loss) {
  const double height = 1.8 * quantile * (1 - quantile);
  const double bend = own_loss / (4 * height * height);
  return in_quadrature(miss, bend) - bend;
}

}  // namespace

std::vector<double> as_answers(std::vector<double> outputs, const Schema& schema) {
  return loss_of(schema).answers(std::move(outputs), schema.outputs());
}

TransferSet::TransferSet(const Context& context, const Plan& plan, const Teacher& teacher)
    : schema_(*teacher.traits().schema),
      teacher_loss_(teacher.traits().held_out.value_or(Evaluation{}).loss) {
  const Schema& schema = schema_;
  const Split& split = plan.split;
  const StudentSettings& settings = context.settings.students;
  const Job& job = context.job;
  // A synthetic row is held as cells, and again by the back end, with its answers.
  const size_t row_bytes = 12 * schema.inputs.size() + 28 * schema.outputs() + 40;
  const size_t room =
      std::max<size_t>(job.options.hardware.memory_budget() / 4 / row_bytes, settings.judging_rows);
  const size_t wanted = std::min(
      {room, settings.most_synthetic,
       std::max(settings.fewest_synthetic, settings.synthetic_per_row * job.table.rows())});
  if (job.table.rows() >= std::max(wanted, 2 * split.rows())) {
    // A large table has enough rows of its own, and the held-out ones are new to its teacher too.
    const Sample sample = draw_sample(schema, plan.table, 2 * wanted, context.random("transfer"));
    const AutomaticMethod& method = context.method;
    training_.emplace(context,
                      std::vector<Part>{{sample.table, weighting_of(schema, sample, method.weights,
                                                                    method.balanced)}});
    unseen_.emplace(context, std::vector{split.parts[0]});
  } else {
    std::vector<Part> parts = split.final_rows();
    const RowSynthesiser maker(schema, parts, context.method.teacher.has_value());
    if (settings.perturbation.swap + settings.perturbation.jitter > 0) {
      const bool looks_ahead = split.validation == Validation::later_rows;
      parts.push_back(maker.make(wanted, settings.perturbation, context.random("transfer"),
                                 looks_ahead ? plan.clocks : std::span<const std::string>()));
    }
    training_.emplace(context, std::move(parts));
    const Part judging =
        maker.make(settings.judging_rows, settings.judging_perturbation, context.random("judging"));
    unseen_.emplace(context, std::vector{judging});
  }
  answers_ = as_answers(teacher.outputs(*training_), schema);
  unseen_answers_ = as_answers(teacher.outputs(*unseen_), schema);
}

Objective TransferSet::objective() const {
  // The pinball loss would draw a student to a quantile of answers that are quantiles already.
  // The absolute error follows them closely where the noise is small, which is where a miss costs.
  const LossEntry loss = loss_of(schema_);
  return loss.predicts_quantile() ? Objective(Objective::pinball, 0.5) : loss.objective;
}

MemoryRows TransferSet::sample(size_t rows) {
  const RowSource& all = unseen_->rows(schema_);
  MemoryRows some(all.inputs(), all.targets());
  size_t row = 0;
  for_each_row(all, [&](auto inputs, auto targets, double, size_t) {
    if (row++ * rows >= some.rows() * all.rows()) some.add(inputs, targets);
  });
  return some;
}

Gap TransferSet::gap_of(const CurvedNetwork& network) {
  const std::vector<double> outputs = unseen_->outputs(schema_, network);
  return schema_.task == Task::classify ? gap_of_classes(as_answers(outputs, schema_))
                                        : gap_of_numbers(outputs);
}

Gap TransferSet::gap_of_classes(std::span<const double> answers) const {
  const std::vector<double> weights = unseen_->weights();
  const size_t width = schema_.outputs();
  const auto divergence = [](double p, double q) {
    return p > 0 ? p * std::log(p / std::max(q, 1e-12)) : 0;
  };
  Gap gap;
  for (size_t row = 0; row < weights.size(); ++row) {
    const auto p = std::span(unseen_answers_).subspan(row * width, width);
    const auto q = answers.subspan(row * width, width);
    const double weight = weights[row];
    for (size_t c = 0; c < width; ++c) gap.loss += weight * divergence(p[c], q[c]);
    if (width == 1) gap.loss += weight * divergence(1 - p[0], 1 - q[0]);
    if (class_of(p) == class_of(q)) continue;
    gap.error += weight;
    gap.added_mistakes +=
        weight * (width == 1 ? std::abs(2 * p[0] - 1) : p[class_of(p)] - p[class_of(q)]);
  }
  return gap;
}

Gap TransferSet::gap_of_numbers(std::span<const double> outputs) const {
  const std::vector<double> answers = as_answers({outputs.begin(), outputs.end()}, schema_);
  const std::vector<double> weights = unseen_->weights();
  const LossEntry loss = loss_of(schema_);
  const size_t width = schema_.outputs();
  Gap gap{.errors = std::vector<double>(width)};
  for (size_t i = 0; i < answers.size(); ++i) {
    const double miss = answers[i] - unseen_answers_[i];
    gap.errors[i % width] += weights[i / width] * miss * miss;
    if (schema_.targets[i % width].spread == 0) continue;
    gap.loss +=
        weights[i / width] * (loss.predicts_quantile()
                                  ? added_pinball_loss(miss, loss.objective.parameter,
                                                       teacher_loss_ / static_cast<double>(width))
                                  : loss.row_loss(outputs.subspan(i, 1), {&unseen_answers_[i], 1}));
  }
  for (size_t c = 0; c < width; ++c) {
    gap.errors[c] = schema_.targets[c].spread * std::sqrt(gap.errors[c]);
    gap.error = in_quadrature(gap.error, gap.errors[c] / std::sqrt(static_cast<double>(width)));
  }
  return gap;
}

}  // namespace growmlp::automatic
