#include "problems.hpp"

#include <fmt/format.h>

#include <bit>
#include <vector>

namespace growmlp::paper {
namespace {

constexpr double kPi = std::numbers::pi;
using Rows = std::vector<std::vector<double>>;

/// With no numeric targets, the last number's sign is the class.
Table table_of(const Rows& rows, size_t targets) {
  Table table;
  const size_t inputs = rows[0].size() - std::max<size_t>(targets, 1);
  for (size_t c = 0; c < inputs + targets; ++c) {
    std::vector<double> column(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) column[row] = rows[row][c];
    const bool input = c < inputs;
    table.add_column(fmt::format("{}{}", input ? 'x' : 'y', 1 + (input ? c : c - inputs)), column);
  }
  if (targets > 0) return table;
  std::vector<std::string> classes;
  for (const auto& row : rows) classes.emplace_back(row.back() > 0 ? "plus" : "minus");
  table.add_text_column("class", classes);
  return table;
}

double on_grid(size_t index, size_t count, double limit) {
  return limit * (2 * static_cast<double>(index) / static_cast<double>(count - 1) - 1);
}

}  // namespace

Table spirals(size_t count, double radius, double first) {
  Rows rows;
  for (size_t i = 0; i < count; ++i) {
    const double t = first + static_cast<double>(i);
    const double r = radius * (104 - t) / 104;
    for (const double sign : {1, -1}) {
      rows.push_back({sign * r * std::sin(t * kPi / 16), sign * r * std::cos(t * kPi / 16), sign});
    }
  }
  return table_of(rows, 0);
}

Table sines() {
  Rows rows;
  for (size_t i = 0; i < 100; ++i) {
    const double x = on_grid(i, 100, 2.5 * kPi);
    for (const double sign : {1, -1}) rows.push_back({x, std::sin(x) + sign / 2, sign});
  }
  return table_of(rows, 0);
}

Table gaussians(size_t per_class, Random random) {
  Rows rows;
  for (size_t i = 0; i < per_class; ++i) {
    for (const double sigma : {1, 2}) {
      rows.push_back({sigma * random.normal(), sigma * random.normal(), sigma - 1});
    }
  }
  return table_of(rows, 0);
}

Table radial() {
  Rows rows;
  for (size_t i = 0; i < 21; ++i) {
    for (size_t j = 0; j < 21; ++j) {
      const double x = on_grid(i, 21, 5);
      const double y = on_grid(j, 21, 5);
      rows.push_back({x, y, std::sin(std::hypot(x, y))});
    }
  }
  return table_of(rows, 1);
}

Table parity() {
  Rows rows(64);
  for (unsigned bits = 0; bits < 64; ++bits) {
    for (unsigned bit = 0; bit < 6; ++bit) rows[bits].push_back(((bits >> bit) & 1U) != 0 ? 1 : -1);
    rows[bits].push_back(std::popcount(bits) % 2);
  }
  return table_of(rows, 0);
}

Table stand_in_function(size_t number, size_t count, Random random) {
  Rows rows;
  for (size_t i = 0; i < count; ++i) {
    const double x = number == 1 ? on_grid(i, count, 1) : random.uniform(-1, 1);
    const double y = random.uniform(-1, 1);
    const double z = random.uniform(-1, 1);
    if (number == 1) rows.push_back({x, 0.8 * std::sin(2 * kPi * x) * std::exp(-x * x)});
    if (number == 2)
      rows.push_back({x, y, 0.8 * std::sin(kPi * x) * std::cos(kPi * y / 2), 0.8 * x * y});
    if (number == 3)
      rows.push_back({x, y, z, 0.4 * std::sin(kPi * x * y) + 0.4 * std::cos(kPi * z)});
  }
  return table_of(rows, number == 2 ? 2 : 1);
}

}  // namespace growmlp::paper
