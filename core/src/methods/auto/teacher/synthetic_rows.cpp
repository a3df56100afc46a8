#include "methods/auto/teacher/synthetic_rows.hpp"

#include <algorithm>
#include <numeric>

#include "engine/tile_reader.hpp"

namespace growmlp::automatic {

RowSynthesiser::RowSynthesiser(const Schema& schema, std::span<const Part> real, bool all_columns)
    : width_(schema.inputs.size()) {
  for_each_row(JoinedRows(schema, real), [&](auto inputs, auto, double weight, size_t) {
    points_.insert(points_.end(), inputs.begin(), inputs.end());
    weights_.push_back(weight);
  });
  std::vector<std::string> names = all_columns ? schema.columns : schema.input_columns();
  for (const Variable& target : schema.targets) std::erase(names, target.name);
  if (schema.exposure && std::ranges::count(names, schema.exposure->name) == 0)
    names.push_back(schema.exposure->name);
  // What a level looks up goes with it, as it was learned without its row.
  for (const Variable& input : schema.inputs) {
    if (input.table && real[0].table.cells().position(held_out_name(input))) {
      const auto own = std::ranges::find(names, input.name);
      names.insert(own + 1, held_out_name(input));
    }
  }
  for (const std::string& name : names) {
    const size_t index = real[0].table.find(name);
    const Column& stored = real[0].table.cells().column(index);
    SourceColumn& column = columns_.emplace_back(SourceColumn{name, stored.texts, {}});
    for (const Part& part : real)
      part.table.cells().for_each(index, [&](size_t, Cell cell) { column.cells.push_back(cell); });
    column.follows = name.find('\0') != std::string::npos;
    const auto input = std::ranges::find(schema.inputs, name, &Variable::name);
    if (input == schema.inputs.end() || input->kind != Variable::Kind::number) continue;
    std::vector<std::pair<double, std::uint32_t>> order;
    for (std::uint32_t row = 0; row < column.cells.size(); ++row) {
      column.cells[row] = Cell(stored.number(column.cells[row]));
      if (!std::isnan(column.cells[row].number()))
        order.emplace_back(column.cells[row].number(), row);
    }
    // Ties in a scrambled order, so that a row's rank says nothing of its place in the table.
    std::ranges::sort(order, {}, [](const auto& entry) {
      return std::pair(entry.first, entry.second * 0x9E3779B1U);
    });
    column.ranks.resize(column.cells.size());
    size_t distinct = 0;
    for (const auto& [value, row] : order) {
      distinct += column.sorted.empty() || column.sorted.back() != value ? 1 : 0;
      column.ranks[row] = column.sorted.size();
      column.sorted.push_back(value);
      column.whole = column.whole && value == std::round(value);
    }
    constexpr size_t kFewValues = 20;
    column.continuous = distinct > kFewValues || 3 * distinct > order.size();
  }
}

size_t RowSynthesiser::nearest(size_t row, size_t partner_candidates, Random& random) const {
  size_t partner = random.below(weights_.size());
  float least = INFINITY;
  for (size_t k = 0; k < partner_candidates && partner_candidates > 1; ++k) {
    const size_t other = random.below(weights_.size());
    const float* a = &points_[row * width_];
    const float* b = &points_[other * width_];
    float distance = 0;
#pragma omp simd reduction(+ : distance)
    for (size_t i = 0; i < width_; ++i) distance += (a[i] - b[i]) * (a[i] - b[i]);
    if (distance > 0 && distance < least) std::tie(least, partner) = std::pair(distance, other);
  }
  return partner;
}

Part RowSynthesiser::make(size_t count, const Perturbation& perturbation, Random random,
                          std::span<const std::string> ahead) const {
  // One row in so many lies ahead, by up to this share of the time that the table spans.
  constexpr size_t kRowsPerLaterRow = 4;
  constexpr double kFarthestAhead = 0.5;
  struct Origin {
    size_t row;
    size_t partner;
    double strength;
  };
  std::vector<Origin> origins;
  const double gap = std::reduce(weights_.begin(), weights_.end()) / static_cast<double>(count);
  double reached = weights_[0];
  for (size_t row = 0; origins.size() < count;) {
    const double point = gap * (static_cast<double>(origins.size()) + random.uniform());
    while (reached <= point && row + 1 < weights_.size()) reached += weights_[++row];
    origins.push_back({row, nearest(row, perturbation.partner_candidates, random),
                       std::pow(random.uniform(), 2)});
  }
  Cells made("the synthetic rows");
  std::vector<size_t> sources(count);
  for (const SourceColumn& column : columns_) {
    std::vector<Cell> cells;
    cells.reserve(count);
    const auto last = static_cast<double>(column.sorted.size()) - 1;
    for (const auto& [own, partner, strength] : origins) {
      size_t& row = sources[cells.size()];
      if (!column.follows) row = random.uniform() < perturbation.swap * strength ? partner : own;
      Cell& cell = cells.emplace_back(column.cells[row]);
      if (last < 1 || std::isnan(cell.number()) || !column.continuous) continue;
      double rank = column.ranks[row];
      // A triangular move with this standard deviation, reflected at the ends.
      rank += (random.uniform() - random.uniform()) * std::sqrt(6.0) * perturbation.jitter *
              strength * last;
      rank = std::clamp(last - std::abs(last - std::abs(rank)), 0.0, last);
      const auto below = static_cast<size_t>(std::min(rank, last - 1));
      const double value = std::lerp(column.sorted[below], column.sorted[below + 1],
                                     rank - static_cast<double>(below));
      cell = Cell(column.whole ? std::round(value) : value);
    }
    for (size_t row = 0; row < count && last > 0 && std::ranges::count(ahead, column.name) > 0;
         row += kRowsPerLaterRow) {
      const double beyond = kFarthestAhead * random.fork("ahead").fork(row).uniform();
      cells[row] = Cell(std::lerp(column.sorted.front(), column.sorted.back(), 1 + beyond));
    }
    const Column stored = column_of(std::move(cells), Column::Type::cell, column.texts);
    column.follows ? made.add_derived(column.name, stored) : made.add(column.name, stored, count);
  }
  return {Table(std::move(made)), {}, TableRows::Targets::zero};
}

}  // namespace growmlp::automatic
