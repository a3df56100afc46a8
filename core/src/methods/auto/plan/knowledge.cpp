#include "methods/auto/plan/knowledge.hpp"

#include <algorithm>

#include "features/encoding.hpp"
#include "features/exposure.hpp"
#include "methods/auto/plan/suitable_loss.hpp"
#include "methods/checks.hpp"
#include "support/text.hpp"

namespace growmlp::automatic {
namespace {

/// Of one target, or of all.
void set_direction(Schema& schema, const std::string& name, int direction,
                   std::optional<size_t> target) {
  const char* flag = direction > 0 ? "--increasing" : "--decreasing";
  const auto input = std::ranges::find(schema.inputs, name, &Variable::name);
  require(schema.classes.size() <= 2, flag, "needs numbers or two classes to predict");
  require(input != schema.inputs.end() && input->kind == Variable::Kind::number, flag,
          "needs an input column of numbers, and " + quote(name) + " is not one");
  std::vector<int> directions;
  for (size_t c = 0; c < schema.targets.size(); ++c) {
    const bool named = target.value_or(c) == c;
    require(!named || input->direction(c) != -direction, flag,
            "has " + quote(name) +
                (direction < 0 ? ", which is also increasing" : ", which is also decreasing"));
    directions.push_back(named ? direction : input->direction(c));
  }
  if (std::ranges::count(directions, direction) == std::ssize(directions)) directions.resize(1);
  input->directions = std::move(directions);
}

void warn_of_targets_beyond(const Bounds& bounds, const Variable& target, const Table& table,
                            const WarningHandler& warn) {
  const std::vector<double> values = numbers_in(table, target.name);
  const auto beyond = [&](double value) { return value < bounds.low || value > bounds.high; };
  const size_t count = std::ranges::count_if(values, beyond);
  const size_t gaps = std::ranges::count_if(values, [](double value) { return std::isnan(value); });
  require(count + gaps < values.size(), "--bounds",
          "leaves out every value of " + quote(target.name));
  if (count == 0 || !warn) return;
  const size_t row = std::ranges::find_if(values, beyond) - values.begin();
  warn(table.place(table.find(target.name), row) + ": the target is beyond --bounds. " +
       std::to_string(count) + " such row(s) cannot be predicted.");
}

void add_knowledge(Schema& schema, const TargetKnowledge& known, std::optional<size_t> target) {
  for (const std::string& name : known.increasing) set_direction(schema, name, 1, target);
  for (const std::string& name : known.decreasing) set_direction(schema, name, -1, target);
  require(schema.task == Task::regress || known.bounds == Bounds{}, "--bounds",
          "needs numbers to predict");
  for (size_t c = 0; c < schema.targets.size(); ++c) {
    Bounds& own = schema.targets[c].bounds;
    if (target.value_or(c) == c)
      own = {std::max(known.bounds.low, own.low), std::min(known.bounds.high, own.high)};
    require(own.low < own.high, "--bounds", "must have its low end below its high one");
  }
}

}  // namespace

Schema with_knowledge(Schema schema, const AutomaticMethod& method, const Table& table,
                      const WarningHandler& warn) {
  add_knowledge(schema, {method.bounds, method.increasing, method.decreasing}, std::nullopt);
  for (const auto& [name, known] : method.by_target) {
    const auto target = std::ranges::find(schema.targets, name, &Variable::name);
    require(target != schema.targets.end(), quote(name),
            "has bounds or directions, but is not a target");
    add_knowledge(schema, known, target - schema.targets.begin());
  }
  for (const Variable& target : schema.targets) {
    if (target.bounds != Bounds{}) warn_of_targets_beyond(target.bounds, target, table, warn);
  }
  if (method.exposure) {
    require(schema.task == Task::regress, "--exposure", "needs numbers to predict");
    schema.exposure = measure_exposure(table, *method.exposure);
  }
  // With a teacher, the table's targets may be mere placeholders.
  if (method.teacher) return schema;
  const Loss loss = method.loss ? *method.loss : suitable_loss(schema, table);
  for (Variable& target : schema.targets) {
    const bool could_cross = schema.task == Task::regress && !entry_of(loss).predicts_logarithm();
    if (could_cross && std::isinf(target.bounds.low) && target.bounds.high > 0 &&
        stops_at_zero(table, target.name))
      target.bounds.low = 0;
  }
  return with_loss(std::move(schema), loss, table);
}

}  // namespace growmlp::automatic
