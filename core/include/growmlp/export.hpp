// Models for other programs, and a page for people. docs/export.md describes them.
#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

struct Exported {
  size_t bytes = 0;
  /// What its weights and scaling constants take in memory.
  size_t constant_bytes = 0;
  /// From the model's predictions or probabilities, when the export's steps are taken in its number
  /// type on random rows within the training range.
  double largest_difference = 0;
  /// For a C header: upper estimates of what its prediction takes on a Cortex-M0+ at -Os, with the
  /// library routines that it calls. Zero for ONNX.
  size_t flash_bytes = 0;
  size_t stack_bytes = 0;
};

/// Writes NAME.onnx or a C header NAME.h, with the preprocessing. Warns of a column that float32
/// cannot resolve. Integers are only for a header, and throw InputError for a network that they
/// cannot hold.
Exported export_model(const Model& model, const std::filesystem::path& path,
                      NumberType type = NumberType::float32, const WarningHandler& warn = {});

/// Writes one self-contained HTML page on the fit, and on how its model does on the table.
void write_report(const Fitted& fitted, const Table& table, const std::filesystem::path& path);
/// With only what needs no rows.
void write_report(const Fitted& fitted, const std::filesystem::path& path);

}  // namespace growmlp
