#include "model/describe.hpp"

#include <fmt/format.h>

namespace growmlp {

std::string describe_error(Task task, double error) {
  return task == Task::classify ? fmt::format("{:.2f}% misclassified", 100 * error)
                                : fmt::format("RMSE {:.5g}", error);
}

std::string describe_size(const Architecture& shape) {
  const std::vector<size_t> hidden = shape.hidden_sizes();
  std::string text = std::to_string(shape.inputs());
  for (const size_t units : hidden) text += fmt::format("-{}", units);
  const char* kind = shape.output().reads() == 0 ? " (a constant)"
                     : hidden.empty()            ? " (linear)"
                     : shape.output().shortcuts  ? " with short-cuts"
                                                 : "";
  return fmt::format("{}-{}{}, {} parameters", text, shape.output().units, kind,
                     shape.parameter_count());
}

}  // namespace growmlp
