#pragma once

#include <filesystem>

#include "growmlp/model.hpp"

namespace growmlp::paper {

struct Curve {
  std::string label;
  std::vector<std::pair<double, double>> points;
};

struct Chart {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Curve> curves;
  bool logarithmic = false;
};

void draw_chart(const Chart& chart, const std::filesystem::path& path);

/// The regions of a two-class model of two inputs, the table's rows, and where each unit that reads
/// only the inputs is zero.
void draw_boundary(const std::string& title, const Model& model, const Table& table,
                   const std::filesystem::path& path);

}  // namespace growmlp::paper
