#include "frontend/coefficients.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/steps.hpp"

namespace growmlp {
namespace {

std::string term_of(const Variable& input) {
  if (input.kind == Variable::Kind::level)
    return fmt::format("{:?} is {:?}", input.name, input.level);
  if (input.kind == Variable::Kind::missing) return fmt::format("{:?} is missing", input.name);
  if (input.table)
    return fmt::format("number {} of the level of {:?}", input.entry + 1, input.name);
  if (!input.asinh) return fmt::format("{:?}", input.name);
  return fmt::format("asinh(({:?} - {:.6g}) / {:.6g})", input.name, input.asinh->centre,
                     input.asinh->width);
}

std::string output_of(const Schema& schema, size_t c) {
  if (schema.task == Task::regress) {
    return fmt::format("{}{:?}{}", loss_of(schema).predicts_logarithm() ? "the logarithm of " : "",
                       schema.targets[c].name,
                       schema.exposure ? fmt::format(" per {:?}", schema.exposure->name) : "");
  }
  return schema.classes.size() == 2 ? fmt::format("the log-odds of {:?}", schema.classes[1])
                                    : fmt::format("the logit of {:?}", schema.classes[c]);
}

}  // namespace

std::vector<Formula> linear_formulas(const Model& model) {
  const Schema& schema = model.schema;
  const Architecture& shape = model.network.shape;
  std::vector<Formula> formulas;
  if (!shape.hidden_sizes().empty() || shape.output().reads() == 0 ||
      schema.curve_parameters() > 0 || shape.output().activation != Activation::linear)
    return formulas;
  const bool classes = schema.task == Task::classify;
  const std::vector<Variable> targets = decode_step(model).targets;
  for (size_t c = 0; c < shape.output().units; ++c) {
    const std::span<const double> weights = model.network.unit(shape.hidden().size(), c);
    const double factor = classes ? model.inverse_temperature : targets[c].spread;
    Formula& formula = formulas.emplace_back(
        Formula{output_of(schema, c), (classes ? 0 : targets[c].offset) + factor * weights[0]});
    for (size_t k = 0; k < schema.inputs.size(); ++k) {
      const Variable& input = schema.inputs[k];
      if (input.spread == 0 || weights[1 + k] == 0) continue;
      formula.terms.emplace_back(factor * weights[1 + k] / input.spread, term_of(input));
      formula.intercept -= formula.terms.back().first * input.offset;
    }
  }
  return formulas;
}

}  // namespace growmlp
