#include "validation/counters.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp {
namespace {

Table sorted_by(const Table& table, const std::string& column) {
  const std::vector<double> values = numbers_in(table, column);
  std::vector<size_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](size_t row) { return values[row]; });
  return table.select(rows);
}

bool numbers_rows(std::vector<double> values, double places_per_row) {
  if (!std::ranges::all_of(values, [](double value) { return value == std::round(value); }))
    return false;
  const bool in_file_order = direction_of(values) != 0;
  std::ranges::sort(values);
  std::vector<double> steps(values.size());
  std::adjacent_difference(values.begin(), values.end(), steps.begin());
  steps.erase(steps.begin());
  std::ranges::sort(steps);
  // A part of a numbered table has gaps, and a logger's clock has one step of any length.
  const bool one_step = steps[steps.size() / 10] == steps[steps.size() * 9 / 10];
  return steps[0] > 0 && (in_file_order ? places_per_row <= 100 || one_step : places_per_row <= 2);
}

}  // namespace

int direction_of(std::span<const double> numbers, double exceptions) {
  double rises = 0;
  double falls = 0;
  double last = NAN;
  for (const double number : numbers) {
    rises += number > last ? 1 : 0;
    falls += number < last ? 1 : 0;
    if (!std::isnan(number)) last = number;
  }
  if (rises == falls || std::min(rises, falls) > exceptions * (rises + falls)) return 0;
  return rises > falls ? 1 : -1;
}

std::vector<std::string> find_counters(const Schema& schema, const Table& sample, size_t rows) {
  constexpr size_t kFewestRows = 20;
  std::vector<std::string> counters;
  for (const Variable& input : schema.inputs) {
    if (!input.range || sample.rows() < kFewestRows ||
        std::ranges::count(schema.date_fields, input.name, &DateField::name) > 0)
      continue;
    const double places =
        (input.range->second - input.range->first + 1) / static_cast<double>(rows);
    if (places >= 1 && numbers_rows(numbers_in(sample, input.name), places))
      counters.push_back(input.name);
  }
  return counters;
}

bool mirrors_target(const Schema& schema, const Table& sample, const std::string& counter) {
  const Table sorted = sorted_by(sample, counter);
  if (schema.task == Task::classify) {
    const RankedColumn labels(sorted, schema.targets[0].name, true);
    return labels.runs() == labels.distinct;
  }
  return std::ranges::any_of(schema.targets, [&](const Variable& target) {
    const std::vector<double> values = numbers_in(sorted, target.name);
    if (direction_of(values) == 0) return false;
    // A law changes in steps that are like their neighbours. Sorted draws have steps of any size,
    // and two that follow each other differ by half of their sum on average.
    double unevenness = 0;
    for (size_t row = 2; row < values.size(); ++row) {
      const double sum = values[row] - values[row - 2];
      unevenness += sum == 0 ? 1 : std::abs((sum - 2 * (values[row] - values[row - 1])) / sum);
    }
    return unevenness > 0.4 * static_cast<double>(values.size() - 2);
  });
}

bool varies_with(const Schema& schema, const Table& sample, const std::string& counter) {
  constexpr double kStandardErrors = 3;
  const LinearProbe probe(without_column(schema, counter), sorted_by(sample, counter));
  std::vector<double> residuals = probe.residuals();
  const auto rows = static_cast<double>(sample.rows());
  double trend = 0;
  double squares = 0;
  for (size_t row = 0; row < sample.rows(); ++row) {
    const double term =
        residuals[row * probe.outputs()] * (static_cast<double>(row) - (rows - 1) / 2);
    trend += term;
    squares += term * term;
  }
  const auto neighbours_are_alike = [&] {
    return serial_correlation(residuals, probe.outputs()) * std::sqrt(rows) > kStandardErrors;
  };
  if (std::abs(trend) > kStandardErrors * std::sqrt(squares) || neighbours_are_alike()) return true;
  // An effect that depends on another input shows only in the residuals' sizes.
  for (double& residual : residuals) residual = std::abs(residual);
  return neighbours_are_alike();
}

bool helps_later_rows(const Schema& schema, const Table& sample, const std::string& column) {
  constexpr double kLeastGain = 0.02;
  const LinearProbe probe(schema, sample, column);
  return probe.later_loss(true) < (1 - kLeastGain) * probe.later_loss(false);
}

Schema without_column(Schema schema, const std::string& column) {
  const std::vector<std::string> before = schema.input_columns();
  const auto is_own = [&](const Variable& input) { return input.name == column; };
  if (std::erase_if(schema.inputs, is_own) > 0 && schema.offered_columns.empty())
    schema.offered_columns = before;
  return schema;
}

}  // namespace growmlp
