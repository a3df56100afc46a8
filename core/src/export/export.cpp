#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "export/writers.hpp"
#include "growmlp/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

using exporting::Program;

std::pair<double, double> range_of(const Variable& variable) {
  return variable.range.value_or(
      std::pair(variable.offset - 2 * variable.spread, variable.offset + 2 * variable.spread));
}

/// Between the export and `predict`, on random rows within the training range.
double largest_difference(const Model& model, const Program& program) {
  constexpr size_t kProbes = 200;
  Random random(0);
  Table table("the probe rows");
  std::vector<std::vector<double>> rows(kProbes);
  for (const EncodeStep* column : program.columns()) {
    const auto [least, most] = range_of(column->variables[0]);
    std::vector<std::string> cells;
    for (std::vector<double>& row : rows) {
      if (!column->is_category()) {
        cells.push_back(fmt::format("{}", row.emplace_back(random.uniform(least, most))));
      } else {
        const size_t code = random.below(column->level_names.size());
        row.push_back(static_cast<double>(code));
        cells.push_back(column->level_names[code]);
      }
    }
    table.add_text_column(column->name(), cells);
  }
  const std::vector<double> expected = predict(model, table, {Device::cpu, 1}).values;
  double largest = 0;
  const double* next = expected.data();
  for (const std::vector<double>& row : rows) {
    for (const double result : simulate(program, row)) {
      const double difference = std::abs(result - *next++);
      largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
    }
  }
  return largest;
}

void warn_of_coarse_columns(const Schema& schema, const WarningHandler& warn) {
  constexpr double kCoarsest = 1e-4;
  std::vector<std::string> names;
  for (const auto* variables : {&schema.inputs, &schema.targets}) {
    for (const Variable& variable : *variables) {
      if (variable.kind != Variable::Kind::number || variable.spread == 0) continue;
      const double centre = variable.taming ? variable.taming->centre : variable.offset;
      const double spread = variable.spread * (variable.taming ? variable.taming->width : 1);
      const double rounding =
          std::max<double>(std::abs(centre) * std::numeric_limits<float>::epsilon() / 2,
                           std::numeric_limits<float>::min());
      // A column with curves has several variables.
      const bool named = !names.empty() && names.back() == variable.name;
      if (rounding > kCoarsest * spread && !named) names.push_back(variable.name);
    }
  }
  if (names.empty() || !warn) return;
  warn(
      fmt::format("float32 cannot resolve column {} to {} of its spread. Export it in float64: "
                  "--precision f64.",
                  quote_all(names), kCoarsest));
}

/// About how many numbers an export holds outside its layers.
size_t scaling_numbers(const Program& program) {
  size_t count = program.schema.curve_parameters() + 2 * program.schema.targets.size();
  for (const EncodeStep* column : program.columns())
    count += 3 * (column->on.size() + (column->numbers > 0 ? 1 : 0));
  return count;
}

std::string c_prefix(std::string stem) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  std::ranges::replace_if(
      stem, [&](char c) { return !is_letter(c) && (c < '0' || c > '9'); }, '_');
  return is_letter(stem[0]) ? stem : "model_" + stem;
}

}  // namespace

Exported export_model(const Model& model, const std::filesystem::path& path, NumberType type,
                      const WarningHandler& warn) {
  const bool onnx = path.extension() == ".onnx";
  if (!onnx && path.extension() != ".h")
    throw InputError(path.string() + ": an export's name must end in .onnx or .h.");
  const Program program(model, type);
  const double difference = largest_difference(model, program);
  if (std::isinf(difference)) {
    throw InputError(
        "The model's numbers overflow in this type. Export it in float64: --precision f64.");
  }
  if (program.float32) warn_of_coarse_columns(model.schema, warn);
  const auto [contents, layer_bytes] =
      onnx ? to_onnx(program) : to_c_header(program, c_prefix(path.stem().string()));
  replace_file(path, contents);
  return {contents.size(), layer_bytes + scaling_numbers(program) * program.real_bytes(),
          difference};
}

}  // namespace growmlp
