#include "model/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/losses.hpp"

namespace growmlp {

std::string describe_error(const Schema& schema, double error) {
  const std::string_view name = loss_of(schema).error_name;
  if (schema.task == Task::classify) return fmt::format("{:.2f}% {}", 100 * error, name);
  return fmt::format("{} {:.5g}", name, error);
}

std::string describe_held_out(const Schema& schema, const Estimates& estimates) {
  std::string text = describe_error(schema, estimates.error);
  const char* joint = ", against";
  for (const auto& [rival, error] : {std::pair{"linear model", estimates.linear_error},
                                     {"constant", estimates.baseline_error}}) {
    if (std::isnan(error)) continue;
    text += fmt::format("{} a {}'s ", std::exchange(joint, " and"), rival);
    text += schema.task == Task::classify ? fmt::format("{:.2f}%", 100 * error)
                                          : fmt::format("{:.5g}", error);
  }
  return text;
}

std::string describe_size(const Model& model) {
  const Architecture& shape = model.network.shape;
  const std::vector<size_t> hidden = shape.hidden_sizes();
  std::string text = std::to_string(shape.inputs());
  for (const size_t units : hidden) text += fmt::format("-{}", units);
  const char* kind = shape.output().reads() == 0 ? " (a constant)"
                     : hidden.empty()            ? " (linear)"
                     : shape.output().shortcuts  ? " with short-cuts"
                                                 : "";
  text += fmt::format("-{}{}", shape.output().units, kind);
  if (const auto pruned = static_cast<size_t>(std::ranges::count(shape.mask(), 0)); pruned > 0) {
    const size_t biases = shape.signal_count() - shape.inputs();
    const size_t kept = shape.parameter_count() - biases;
    text += fmt::format(", pruned to {} of {} weights", kept, kept + pruned);
  }
  if (model.schema.curve_parameters() > 0) text += ", with curves";
  if (model.schema.level_parameters() > 0 && shape.output().reads() > 0)
    text += ", with tables of levels";
  return fmt::format("{}, {} parameters", text, model.parameters());
}

}  // namespace growmlp
