#include "methods/auto/plan/knowledge.hpp"

#include <algorithm>

#include "features/encoding.hpp"
#include "methods/checks.hpp"
#include "support/text.hpp"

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
  schema.bounds = method.bounds;
  const bool bounded = method.bounds != Bounds{};
  require(schema.task == Task::regress || !bounded, "--bounds", "needs numbers to predict");
  require(method.bounds.low < method.bounds.high, "--bounds",
          "must have its low end below its high one");
  for (const Variable& target : schema.targets) {
    if (bounded) warn_of_targets_beyond(method.bounds, target, table, warn);
  }
  return with_loss(std::move(schema), method.loss, table);
}

}  // namespace growmlp::automatic
