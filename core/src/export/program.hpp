#pragma once

#include <algorithm>

#include "growmlp/export.hpp"
#include "model/steps.hpp"
#include "support/numbers.hpp"

namespace growmlp::exporting {

inline bool is_integer(NumberType type) {
  return type == NumberType::int16 || type == NumberType::int8;
}

/// A model's steps, and the number type to take them in. The model must outlive it.
struct Program {
  Program(const Model& source, NumberType number_type)
      : model(source),
        schema(source.schema),
        steps(steps_of(source)),
        signals(source.network.shape.signal_count()),
        type(number_type),
        float32(number_type != NumberType::float64) {}

  const Model& model;
  const Schema& schema;
  std::vector<Step> steps;
  size_t signals;
  NumberType type;
  /// An integer header takes and gives float32 too.
  bool float32;

  bool classifies() const { return loss_of(schema).link == Link::softmax; }
  bool predicts_logarithm() const { return loss_of(schema).predicts_logarithm(); }
  /// For a regression: how one of its outputs is scaled.
  const Variable& target(size_t output) const { return decode().targets[output]; }
  const DecodeStep& decode() const { return std::get<DecodeStep>(steps.back()); }
  bool is_bounded() const { return !classifies() && decode().is_bounded(); }
  /// The log-odds above which the second of two classes is predicted.
  double cut() const { return classifies() ? std::get<SoftmaxStep>(steps.back()).cut : 0; }
  /// A constant does not, and its header has no code for them.
  bool reads_columns() const {
    return schema.exposure ||
           std::ranges::any_of(model.network.shape.layers(), [](const PlacedLayer& layer) {
             return layer.units > 0 && layer.reads() > 0;
           });
  }
  /// The marks of a missing value that are numbers.
  std::vector<double> missing_numbers() const {
    std::vector<double> numbers;
    // They are marks of samples, and a feature may have any value.
    if (schema.windowing) return numbers;
    for (const std::string& mark : schema.missing_marks) {
      if (const auto value = parse_number(mark)) numbers.push_back(*value);
    }
    return numbers;
  }
  /// The marks that one column has beside those.
  std::vector<double> marks_of(const EncodeStep& column) const {
    std::vector<double> numbers;
    for (const ColumnMark& mark : schema.column_marks) {
      const bool fits = !float32 || std::isfinite(static_cast<float>(mark.value));
      if (mark.column == column.name() && fits) numbers.push_back(mark.value);
    }
    return numbers;
  }
  /// Null unless the column is a date's elapsed time.
  const DateField* elapsed_field(const EncodeStep& column) const {
    const auto field = std::ranges::find(schema.date_fields, column.name(), &DateField::name);
    return field != schema.date_fields.end() && field->part == DateField::Part::elapsed ? &*field
                                                                                        : nullptr;
  }
  /// The names of the classes or the targets.
  std::vector<std::string> output_names() const {
    return classifies() ? schema.classes : schema.target_columns();
  }
  size_t real_bytes() const { return float32 ? sizeof(float) : sizeof(double); }
  std::vector<const EncodeStep*> columns() const {
    std::vector<const EncodeStep*> found;
    for (const Step& step : steps) {
      if (const auto* column = std::get_if<EncodeStep>(&step)) found.push_back(column);
    }
    return found;
  }
};

/// A cell for each of a program's columns: a number or the index of a level, and NaN if missing.
using Row = std::vector<double>;

/// What a C header's prediction takes on a Cortex-M0+, at most.
struct Footprint {
  size_t flash = 0;
  size_t stack = 0;
  /// The part of the flash that holds the model's numbers.
  size_t constants = 0;
  /// The RAM of a stream of samples.
  size_t stream = 0;
};

}  // namespace growmlp::exporting
