// Models for other programs, and a page for people. docs/export.md describes them.
#pragma once

#include "growmlp/fit.hpp"

namespace growmlp {

struct Exported {
  size_t bytes = 0;
  /// What its weights and scaling constants take in memory.
  size_t constant_bytes = 0;
  /// From the model's predictions or probabilities, when the export's steps are taken in its number
  /// type on synthetic rows: some like the training rows, and some spread over their range.
  double largest_difference = 0;
  /// For a C header: upper estimates of what its prediction takes on a Cortex-M0+ at -Os, with the
  /// library routines that it calls. Zero for ONNX.
  size_t flash_bytes = 0;
  size_t stack_bytes = 0;
  /// For a C header that takes samples: the RAM of one stream.
  size_t stream_bytes = 0;
};

/// How an export's arithmetic does on a table, beside the model itself.
struct ExportCheck {
  size_t rows = 0;
  double error = 0;
  double model_error = 0;
  size_t changed_labels = 0;
};
ExportCheck check_export(const Model& model, const Table& table, NumberType type,
                         const WarningHandler& warn = {});

/// A plain one has numbers only, dense weights and core operators, for the tools of
/// microcontrollers and GPUs.
enum class OnnxForm : std::uint8_t { full, plain };

/// Writes NAME.onnx or a C header NAME.h, with the preprocessing. Warns of a column that float32
/// cannot resolve. Integers are only for a header, and throw InputError for a network that they
/// cannot hold.
Exported export_model(const Model& model, const std::filesystem::path& path,
                      NumberType type = NumberType::float32, const WarningHandler& warn = {},
                      OnnxForm form = OnnxForm::full);

/// Writes one self-contained HTML page on the fit, and on how its model does on the table.
void write_report(const Fitted& fitted, const Table& table, const std::filesystem::path& path);
/// With only what needs no rows.
void write_report(const Fitted& fitted, const std::filesystem::path& path);

}  // namespace growmlp
