#include "methods/auto/teacher/user_teacher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"
#include "table/column_statistics.hpp"

namespace growmlp::automatic {
namespace {

std::vector<std::string> result_names(const Schema& schema) {
  return schema.task == Task::classify ? schema.classes : schema.target_columns();
}

/// The model's predictions, in the order of the schema's classes or targets.
growmlp::Teacher ask_model(const Model& model, const Job& job) {
  const std::vector<std::string> own = result_names(model.schema);
  const bool classifies = job.schema.task == Task::classify;
  if (model.schema.task != job.schema.task) {
    throw InputError(
        fmt::format("The teacher must predict {}.", classifies ? "classes" : "numbers"));
  }
  std::vector<size_t> places;
  for (const std::string& name : result_names(job.schema)) {
    // One target needs no name.
    const bool single = own.size() == 1 && job.schema.outputs() == 1;
    places.push_back(single ? 0 : std::ranges::find(own, name) - own.begin());
    if (places.back() < own.size()) continue;
    throw InputError(
        fmt::format("The teacher has no {} {}.", classifies ? "class" : "target", quote(name)));
  }
  return [&model, &job, places, width = own.size()](const Table& rows) {
    const std::vector<double> values =
        predict(model, rows, {Device::cpu, job.options.hardware.threads}).values;
    std::vector<double> answers;
    for (size_t row = 0; row < rows.rows(); ++row) {
      for (const size_t place : places) answers.push_back(values[row * width + place]);
    }
    return answers;
  };
}

std::vector<double> checked_answers(const growmlp::Teacher& ask, const Schema& schema,
                                    std::span<const Part> rows) {
  const size_t width = result_names(schema).size();
  const bool classifies = schema.task == Task::classify;
  std::vector<double> all;
  for (const Part& part : rows) {
    const size_t count = part.table.rows();
    const std::vector<double> own = count == 0 ? std::vector<double>{} : ask(part.table);
    if (own.size() != count * width) {
      throw InputError(fmt::format("The teacher gave {} numbers for {} rows, and not {} for each.",
                                   own.size(), count, width));
    }
    all.insert(all.end(), own.begin(), own.end());
  }
  for (const double answer : all) {
    // A probability that was summed in float32 can pass 1 a little.
    if (std::isfinite(answer) && (!classifies || (answer >= 0 && answer < 1.001))) continue;
    throw InputError(fmt::format("The teacher answered {}, which is not a {}.", answer,
                                 classifies ? "probability" : "finite number"));
  }
  return all;
}

/// A regression's targets, with the mean and the spread of these answers.
std::vector<Variable> scaled_to(std::vector<Variable> targets, std::span<const double> all) {
  for (size_t c = 0; c < targets.size(); ++c) {
    std::vector<double> own;
    for (size_t i = c; i < all.size(); i += targets.size()) own.push_back(all[i]);
    Table table("the teacher's answers");
    table.add_column(targets[c].name, std::move(own));
    const std::array<size_t, 1> column{0};
    const Moments moments = measure_columns(table, column, column_statistics(table, column))[0];
    targets[c] = {targets[c].name, moments.mean, moments.deviation};
  }
  return targets;
}

}  // namespace

UserTeacher::UserTeacher(const Context& context, Schema schema, std::vector<Part> rows) {
  const auto& given = context.method.teacher.value();
  const auto* model = std::get_if<Model>(&given);
  ask_ = model != nullptr ? ask_model(*model, context.job) : std::get<growmlp::Teacher>(given);
  if (!ask_) throw InputError("The teacher is an empty function.");
  if (schema.task == Task::regress) {
    schema.targets = scaled_to(schema.targets, checked_answers(ask_, schema, rows));
    for (Part& part : rows) part.targets = TableRows::Targets::zero;
  }
  traits_ = {std::make_shared<Schema>(std::move(schema)), std::move(rows), SIZE_MAX};
}

std::vector<double> UserTeacher::outputs(Predictor& rows) const {
  const Schema& schema = *traits_.schema;
  // A certain answer would need an infinite logit.
  constexpr double kLeastProbability = 1e-6;
  std::vector<double> all = checked_answers(ask_, schema, rows.parts());
  for (size_t i = 0; i < all.size(); ++i) {
    all[i] = schema.task == Task::classify
                 ? std::log(all[i] + kLeastProbability)
                 : schema.targets[i % schema.targets.size()].scaled(all[i]);
  }
  if (schema.classes.size() != 2) return all;
  std::vector<double> differences(all.size() / 2);
  for (size_t row = 0; row < differences.size(); ++row)
    differences[row] = all[2 * row + 1] - all[2 * row];
  return differences;
}

}  // namespace growmlp::automatic
