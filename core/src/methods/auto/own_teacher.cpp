#include "methods/auto/own_teacher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace growmlp::automatic {
namespace {

std::vector<std::string> result_names(const Schema& schema) {
  return schema.task == Task::classify ? schema.classes : schema.target_columns();
}

/// The model's predictions, in the order of the schema's classes or targets.
Teacher ask_model(const Model& model, const Job& job) {
  const std::vector<std::string> own = result_names(model.schema);
  const bool classifies = job.schema.task == Task::classify;
  if (model.schema.task != job.schema.task)
    throw InputError(
        fmt::format("The teacher must predict {}.", classifies ? "classes" : "numbers"));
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

/// Appends one row's answers as a network's outputs.
void add_outputs(const Schema& schema, std::span<const double> answers,
                 std::vector<double>& outputs) {
  // A certain answer would need an infinite logit.
  constexpr double kLeastProbability = 1e-6;
  for (size_t c = 0; c < answers.size(); ++c) {
    const bool classifies = schema.task == Task::classify;
    if (!std::isfinite(answers[c]) || (classifies && (answers[c] < 0 || answers[c] > 1.001))) {
      throw InputError(fmt::format("The teacher answered {}, which is not a {}.", answers[c],
                                   classifies ? "probability" : "finite number"));
    }
    outputs.push_back(classifies ? std::log(answers[c] + kLeastProbability)
                                 : schema.targets[c].scaled(answers[c]));
  }
  if (schema.classes.size() != 2) return;
  outputs.end()[-2] = outputs.back() - outputs.end()[-2];
  outputs.pop_back();
}

}  // namespace

Labeller own_teacher(const AutomaticMethod& method, const Job& job) {
  const auto* model = std::get_if<Model>(&method.teacher.value());
  const Teacher ask =
      model != nullptr ? ask_model(*model, job) : std::get<Teacher>(*method.teacher);
  if (!ask) throw InputError("The teacher is an empty function.");
  return [ask, &schema = job.schema](Predictor& rows) {
    const size_t width = result_names(schema).size();
    std::vector<double> outputs;
    for (const Part& part : rows.parts()) {
      const size_t count = part.table.rows();
      if (count == 0) continue;
      const std::vector<double> answers = ask(part.table);
      if (answers.size() != count * width) {
        throw InputError(
            fmt::format("The teacher gave {} numbers for {} rows, and not {} for each.",
                        answers.size(), count, width));
      }
      for (size_t row = 0; row < count; ++row)
        add_outputs(schema, std::span(answers).subspan(row * width, width), outputs);
    }
    return outputs;
  };
}

}  // namespace growmlp::automatic
