#include "features/target_scaling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/losses.hpp"
#include "features/encoding.hpp"
#include "growmlp/error.hpp"

namespace growmlp {
namespace {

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

void scale_by_mean(Variable& target, const Table& table, std::string_view loss) {
  const std::vector<double> values = numbers_in(table, target.name);
  const size_t least = std::ranges::min_element(values) - values.begin();
  if (values[least] < 0 || target.offset == 0) {
    throw InputError(fmt::format("{}: --loss {} needs targets of zero or more, not all zero.",
                                 table.place(table.find(target.name), least), loss));
  }
  target = {target.name, 0, target.offset};
}

}  // namespace

Schema with_loss(Schema schema, Loss loss, const Table& table) {
  const LossEntry& entry = regression_losses()[static_cast<size_t>(loss)];
  if (schema.task == Task::classify && loss != Loss::squared)
    throw InputError(fmt::format("--loss {} needs numbers to predict.", entry.name));
  schema.loss = loss;
  for (Variable& target : schema.targets) {
    if (entry.logarithmic) scale_logarithms(target, table);
    if (entry.link == Link::exponential) scale_by_mean(target, table, entry.name);
  }
  return schema;
}

}  // namespace growmlp
