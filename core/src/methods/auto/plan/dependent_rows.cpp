#include "methods/auto/plan/dependent_rows.hpp"

#include <fmt/format.h>

#include "support/text.hpp"
#include "validation/counters.hpp"
#include "validation/time_order.hpp"

namespace growmlp::automatic {
namespace {

std::optional<Dependence> stated_dependence(const AutomaticMethod& method) {
  if (method.validation) return Dependence{Validation::given, {}, "--validation was given"};
  if (method.groups) return Dependence{Validation::groups, method.groups, "--groups was given"};
  // The table has been sorted by that column already.
  if (method.order) return Dependence{Validation::later_rows, {}, "--order was given"};
  if (method.shuffle) return Dependence{.reason = "--shuffle was given"};
  return std::nullopt;
}

/// Elapsed times, and other inputs that only ever rise where the rows follow each other in time.
std::vector<std::string> find_clocks(const Plan& plan, const Table& sample) {
  constexpr size_t kFewestTimes = 10;
  constexpr double kDaysOfMostOfAYear = 300;
  const Validation validation = plan.dependence.validation;
  std::vector<std::string> clocks;
  for (const Variable& input : plan.schema.inputs) {
    if (!input.range) continue;
    const auto field = std::ranges::find(plan.schema.date_fields, input.name, &DateField::name);
    const bool from_date = field != plan.schema.date_fields.end();
    const auto rises = [&] { return direction_of(numbers_in(sample, input.name)) > 0; };
    // Later rows come round to the start of a year that the table nearly covers.
    const bool wraps = from_date && field->part == DateField::Part::day_of_year &&
                       input.range->second - input.range->first > kDaysOfMostOfAYear;
    if ((from_date && field->part == DateField::Part::elapsed) ||
        (from_date && validation == Validation::blocks && rises()) ||
        (validation == Validation::later_rows && rises() && !wraps &&
         RankedColumn(sample, input.name, false).distinct >= kFewestTimes))
      clocks.push_back(input.name);
  }
  return clocks;
}

}  // namespace

bool is_kept(const Job& job, const Schema& schema, const Variable& input) {
  const auto field = std::ranges::find(schema.date_fields, input.name, &DateField::name);
  const std::string& source = field == schema.date_fields.end() ? input.name : field->column;
  return input.has_direction() ||
         std::ranges::any_of(job.options.roles.kept, [&](const std::string& kept) {
           return job.table.find(kept) == job.table.find(source);
         });
}

bool may_leave_out(const Job& job, const Schema& schema, const std::string& name) {
  const auto input = std::ranges::find(schema.inputs, name, &Variable::name);
  return input != schema.inputs.end() && schema.input_columns().size() > 1 &&
         !is_kept(job, schema, *input);
}

void leave_out(const Job& job, Schema& schema, const std::string& name, std::string_view reason) {
  if (!may_leave_out(job, schema, name)) return;
  schema = without_column(schema, name);
  // A date is still read for its other fields, so the user has nothing to learn.
  if (std::ranges::count(schema.date_fields, name, &DateField::name) > 0) return;
  job.warn(fmt::format("{}: column {} is left out, since it {}. --keep would keep it.",
                       job.table.source(), quote(name), reason));
}

Plan plan_for_dependence(const AutomaticMethod& method, const Job& job) {
  Plan plan{{}, job.table, job.schema};
  // The table's targets may be mere placeholders.
  if (method.teacher) return plan;
  Table sample = stretches_of(job.schema, job.table);
  const std::vector<std::string> counters = find_counters(job.schema, sample, job.table.rows());
  const auto stated = stated_dependence(method);
  plan.dependence = stated ? *stated : find_dependence(job.schema, job.table, sample, counters);
  const Validation validation = plan.dependence.validation;
  if (validation == Validation::later_rows) {
    plan.table = earliest_first(job.table, plan.dependence);
    sample = stretches_of(job.schema, plan.table);
  }

  if (validation == Validation::groups) {
    const std::string& identifier = plan.dependence.column.value();
    const auto input = std::ranges::find(plan.schema.inputs, identifier, &Variable::name);
    // A number that differs from one patient to the next may also be a measurement.
    if (input != plan.schema.inputs.end() && input->range) {
      plan.doubtful_columns.push_back(identifier);
    } else {
      leave_out(job, plan.schema, identifier,
                "names groups of rows, and new ones will have other names");
    }
  }
  for (const std::string& counter : counters) {
    const bool in_order = direction_of(numbers_in(sample, counter)) != 0;
    if (mirrors_target(plan.schema, sample, counter)) {
      leave_out(job, plan.schema, counter, "counts the rows, which are sorted by the target");
    } else if ((in_order && validation == Validation::blocks) ||
               !varies_with(plan.schema, sample, counter)) {
      leave_out(job, plan.schema, counter, "only counts the rows");
    }
  }
  if (validation == Validation::blocks) {
    for (const std::string& clock : find_clocks(plan, sample))
      leave_out(job, plan.schema, clock, "only tells the runs apart");
  }
  plan.clocks = find_clocks(plan, sample);
  std::ranges::copy(plan.clocks, std::back_inserter(plan.doubtful_columns));
  return plan;
}

}  // namespace growmlp::automatic
