#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "export/integer/header.hpp"
#include "export/probes.hpp"
#include "export/window_header.hpp"
#include "export/writers.hpp"
#include "growmlp/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

using exporting::Program;
using exporting::Row;

/// Between the export's answers and `predict`, on rows like the real ones and on rows from all over
/// their range.
double largest_difference(const Program& program,
                          const std::function<std::vector<double>(const Row&)>& answer) {
  constexpr size_t kProbes = 200;
  std::vector<Row> rows = even_rows(program, kProbes, Random(0));
  std::ranges::move(typical_rows(program, 4 * kProbes, Random(4)), std::back_inserter(rows));
  const Table table = table_of(program, rows);
  const std::vector<double> expected = predict(program.model, table, {Device::cpu, 1}).values;
  double largest = 0;
  const double* next = expected.data();
  for (const Row& row : rows) {
    for (const double result : answer(row)) {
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
      const double centre = variable.asinh ? variable.asinh->centre : variable.offset;
      const double spread = variable.spread * (variable.asinh ? variable.asinh->width : 1);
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
  size_t count = program.schema.curve_parameters() + program.schema.level_parameters() +
                 2 * program.schema.targets.size();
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

/// `text_of` gives the network's own header, for a prefix.
Exported write_header(const Program& program, const std::filesystem::path& path,
                      const std::function<std::string(const std::string&)>& text_of,
                      std::span<const int> output_exponents, const exporting::Footprint& size,
                      double difference) {
  const std::string prefix = c_prefix(path.stem().string());
  const std::string text =
      program.schema.windowing
          ? text_of(prefix + "_net") + '\n' + window_header(program, output_exponents, prefix)
          : text_of(prefix);
  replace_file(path, text);
  return {text.size(), size.constants, difference, size.flash, size.stack, size.stream};
}

Exported export_integers(const Program& program, const std::filesystem::path& path,
                         const WarningHandler& warn) {
  constexpr double kLargeShare = 0.25;
  exporting::IntegerNetwork network(program);
  network.round_weights();
  const double difference =
      largest_difference(program, [&](const Row& row) { return network.predict(row); });
  const double spread = std::ranges::max(program.schema.targets, {}, &Variable::spread).spread;
  // A logarithm's spread is no measure of a difference in the target's own units.
  const bool large = spread > 0 && difference > kLargeShare * (program.classifies() ? 1 : spread);
  if (warn && large && !program.predicts_logarithm()) {
    warn(fmt::format("Rounding to integers changes an answer by up to {:.2g}. Try --precision {}.",
                     difference, program.type == NumberType::int8 ? "i16" : "f32"));
  }
  return write_header(
      program, path, [&](const std::string& prefix) { return to_c_header(network, prefix); },
      network.output_exponents(), integer_footprint(network), difference);
}

}  // namespace

Exported export_model(const Model& model, const std::filesystem::path& path, NumberType type,
                      const WarningHandler& warn, OnnxForm form) {
  const bool onnx = path.extension() == ".onnx";
  if (!onnx && path.extension() != ".h")
    throw InputError(path.string() + ": an export's name must end in .onnx or .h.");
  if (!onnx && form == OnnxForm::plain) throw InputError("--plain has a meaning only for ONNX.");
  if (onnx && exporting::is_integer(type))
    throw InputError("Integers are only for a C header. ONNX takes --precision f32 or f64.");
  const Program program(model, type);
  if (exporting::is_integer(type)) {
    warn_of_coarse_columns(model.schema, warn);
    return export_integers(program, path, warn);
  }
  const double difference =
      largest_difference(program, [&](const Row& row) { return simulate(program, row); });
  if (std::isinf(difference)) {
    throw InputError(
        "The model's numbers overflow in this type. Export it in float64: --precision f64.");
  }
  if (program.float32) warn_of_coarse_columns(model.schema, warn);
  if (!onnx) {
    return write_header(
        program, path, [&](const std::string& prefix) { return to_c_header(program, prefix); }, {},
        float_footprint(program), difference);
  }
  const auto [contents, layer_bytes] = to_onnx(program, form);
  replace_file(path, contents);
  return {contents.size(), layer_bytes + scaling_numbers(program) * program.real_bytes(),
          difference};
}

}  // namespace growmlp
