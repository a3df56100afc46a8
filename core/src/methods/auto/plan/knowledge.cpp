#include "methods/auto/plan/knowledge.hpp"

#include <algorithm>
#include <numeric>

#include "features/encoding.hpp"
#include "methods/checks.hpp"
#include "support/text.hpp"
#include "trust/signals.hpp"

namespace growmlp::automatic {
namespace {

void set_direction(Schema& schema, const std::string& name, int direction) {
  const char* flag = direction > 0 ? "--increasing" : "--decreasing";
  const auto input = std::ranges::find(schema.inputs, name, &Variable::name);
  require(schema.classes.size() <= 2, flag, "needs numbers or two classes to predict");
  require(input != schema.inputs.end() && input->kind == Variable::Kind::number, flag,
          "needs an input column of numbers, and " + quote(name) + " is not one");
  require(input->direction != -direction, flag,
          "has " + quote(name) + ", which is also increasing");
  input->direction = direction;
}

void scale_logarithms(Variable& target, const Table& table) {
  std::vector<double> values = numbers_in(table, target.name);
  const size_t column = table.find(target.name);
  for (size_t row = 0; row < values.size(); ++row)
    values[row] = logarithm_at(table, column, row, values[row]);
  const auto count = static_cast<double>(values.size());
  target.offset = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += std::pow(value - target.offset, 2);
  if (target.spread > 0) target.spread = std::sqrt(squares / count);
}

void warn_of_targets_beyond(const Bounds& bounds, const Variable& target, const Table& table,
                            const WarningHandler& warn) {
  const std::vector<double> values = numbers_in(table, target.name);
  const auto beyond = [&](double value) { return value < bounds.low || value > bounds.high; };
  const size_t count = std::ranges::count_if(values, beyond);
  require(count < values.size(), "--bounds", "leaves out every value of " + quote(target.name));
  if (count == 0 || !warn) return;
  const size_t row = std::ranges::find_if(values, beyond) - values.begin();
  warn(table.place(table.find(target.name), row) + ": the target is beyond --bounds. " +
       std::to_string(count) + " such row(s) cannot be predicted.");
}

}  // namespace

Schema with_knowledge(Schema schema, const AutomaticMethod& method, const Table& table,
                      const WarningHandler& warn) {
  for (const std::string& name : method.increasing) set_direction(schema, name, 1);
  for (const std::string& name : method.decreasing) set_direction(schema, name, -1);
  schema.logarithmic = method.loss == Loss::relative;
  schema.bounds = method.bounds;
  const bool bounded = method.bounds != Bounds{};
  require(schema.task == Task::regress || !schema.logarithmic, "--loss relative",
          "needs numbers to predict");
  require(schema.task == Task::regress || !bounded, "--bounds", "needs numbers to predict");
  require(method.bounds.low < method.bounds.high, "--bounds",
          "must have its low end below its high one");
  for (Variable& target : schema.targets) {
    if (bounded) warn_of_targets_beyond(method.bounds, target, table, warn);
    if (schema.logarithmic) scale_logarithms(target, table);
  }
  return schema;
}

}  // namespace growmlp::automatic
