#include "validation/probe.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp {

Table stretches_of(const Schema& schema, const Table& table) {
  constexpr size_t kStretches = 8;
  constexpr size_t kMostNumbers = 2'000'000;
  const size_t count =
      std::clamp<size_t>(kMostNumbers / (schema.inputs.size() + schema.outputs()), 400, 4096);
  if (table.rows() <= count) return table;
  const size_t length = count / kStretches;
  std::vector<size_t> rows;
  for (size_t stretch = 0; stretch < kStretches; ++stretch) {
    const size_t first = stretch * (table.rows() - length) / (kStretches - 1);
    for (size_t row = first; row < first + length; ++row) rows.push_back(row);
  }
  return table.select(rows);
}

RankedColumn::RankedColumn(const Table& table, const std::string& column, bool is_category)
    : name(column), category(is_category), values(table.rows()) {
  const size_t index = table.find(name);
  // Numbers come first, by value. Words and missing cells follow, each kind together.
  std::vector<std::tuple<double, std::uint64_t, size_t>> order;
  table.cells().for_each(index, [&](size_t row, Cell cell) {
    const double number = table.cells().column(index).number(cell);
    order.emplace_back(std::isnan(number) ? HUGE_VAL : number, std::isnan(number) ? cell.key() : 0,
                       row);
  });
  std::ranges::sort(order);
  const auto key = [&](size_t place) {
    return std::pair(std::get<0>(order[place]), std::get<1>(order[place]));
  };
  for (size_t first = 0, end = 0; first < order.size(); first = end, ++distinct) {
    while (end < order.size() && key(end) == key(first)) ++end;
    for (size_t place = first; place < end; ++place) {
      values[std::get<2>(order[place])] =
          static_cast<double>(first + end) / static_cast<double>(2 * order.size());
    }
  }
}

size_t RankedColumn::runs() const {
  size_t count = 1;
  for (size_t row = 1; row < values.size(); ++row) count += values[row] != values[row - 1] ? 1 : 0;
  return count;
}

std::vector<RankedColumn> ranked_inputs(const Schema& schema, const Table& table, size_t most) {
  const std::vector<ColumnEncoding> all = column_encodings(schema.inputs);
  std::vector<RankedColumn> ranked;
  for (size_t c = 0; c < all.size(); c += (all.size() + most - 1) / most) {
    ranked.emplace_back(table, all[c].name(), all[c].is_category());
    if (ranked.back().distinct < 2) ranked.pop_back();
  }
  return ranked;
}

LinearProbe::LinearProbe(const Schema& schema, const Table& table, const std::string& required)
    : rows_(table.rows()), outputs_(std::min<size_t>(schema.outputs(), 12)) {
  constexpr size_t kMostInputs = 48;
  constexpr double kFarthest = 4;
  const auto limited = [&](double value) { return std::clamp(value, -kFarthest, kFarthest); };
  const MemoryRows rows = in_memory(TableRows(schema, table));
  const std::vector<double> means = centred_fold(rows, Task::regress).offsets;
  std::vector<double> covariances(rows.inputs() * outputs_);
  for (size_t row = 0; row < rows_; ++row) {
    const auto inputs = rows.inputs_of(row);
    for (size_t c = 0; c < outputs_; ++c) {
      const double target = limited(rows.targets_of(row)[c]) - means[c];
      for (size_t k = 0; k < inputs.size(); ++k)
        covariances[c * inputs.size() + k] += limited(inputs[k]) * target;
    }
  }
  std::vector<std::pair<double, size_t>> ranking;
  std::optional<size_t> last;
  for (size_t k = 0; k < rows.inputs(); ++k) {
    double strength = 0;
    for (size_t c = 0; c < outputs_; ++c)
      strength += std::pow(covariances[c * rows.inputs() + k], 2);
    if (schema.inputs[k].name != required) ranking.emplace_back(-strength, k);
    if (schema.inputs[k].name == required && !last) last = k;
  }
  std::ranges::sort(ranking);
  ranking.resize(std::min({ranking.size(), kMostInputs, rows_ / 8}));
  if (last) ranking.emplace_back(0, *last);
  inputs_ += ranking.size();

  const size_t width = inputs_ + outputs_;
  products_.assign(kBlocks, std::vector<double>(inputs_ * width));
  for (size_t block = 0; block < kBlocks; ++block) {
    for (size_t row = start(block); row < start(block + 1); ++row) {
      values_.push_back(1);
      for (const auto& [strength, k] : ranking) values_.push_back(limited(rows.inputs_of(row)[k]));
      for (size_t c = 0; c < outputs_; ++c) values_.push_back(limited(rows.targets_of(row)[c]));
      const double* own = &values_[row * width];
      for (size_t i = 0; i < inputs_; ++i) {
        for (size_t j = 0; j < width; ++j) products_[block][i * width + j] += own[i] * own[j];
      }
    }
  }
}

void LinearProbe::predict_block(size_t block, size_t end, size_t inputs,
                                std::vector<double>& residuals) const {
  const size_t width = inputs_ + outputs_;
  std::vector<double> sums(inputs_ * width);
  for (size_t other = 0; other < end; ++other) {
    if (other != block) std::ranges::transform(sums, products_[other], sums.begin(), std::plus{});
  }
  // Gauss-Jordan elimination, which the ridge keeps stable, leaves the weights in the last columns.
  for (size_t i = 1; i < inputs; ++i) sums[i * width + i] += 1;
  for (size_t i = 0; i < inputs; ++i) {
    const double pivot = sums[i * width + i];
    for (size_t j = i; j < width; ++j) sums[i * width + j] /= pivot;
    for (size_t other = 0; other < inputs; ++other) {
      const double factor = other == i ? 0 : sums[other * width + i];
      for (size_t j = i; j < width; ++j) sums[other * width + j] -= factor * sums[i * width + j];
    }
  }
  for (size_t row = start(block); row < start(block + 1); ++row) {
    const double* own = &values_[row * width];
    for (size_t c = inputs_; c < width; ++c) {
      double& residual = residuals.emplace_back(own[c]);
      for (size_t i = 0; i < inputs; ++i) residual -= own[i] * sums[i * width + c];
    }
  }
}

std::vector<double> LinearProbe::residuals() const {
  std::vector<double> all;
  for (size_t block = 0; block < kBlocks; ++block) predict_block(block, kBlocks, inputs_, all);
  return all;
}

double LinearProbe::unexplained_share() const {
  const auto squares = [&](size_t inputs) {
    std::vector<double> all;
    for (size_t block = 0; block < kBlocks; ++block) predict_block(block, kBlocks, inputs, all);
    return std::inner_product(all.begin(), all.end(), all.begin(), 0.0);
  };
  return squares(inputs_) / squares(1);
}

double LinearProbe::later_loss(bool with_required) const {
  std::vector<double> all;
  for (size_t block = kBlocks / 2; block < kBlocks; ++block)
    predict_block(block, block, inputs_ - (with_required ? 0 : 1), all);
  return std::inner_product(all.begin(), all.end(), all.begin(), 0.0);
}

double serial_correlation(std::span<const double> values, size_t width) {
  const size_t rows = values.size() / width;
  double products = 0;
  double squares = 0;
  for (size_t c = 0; c < width; ++c) {
    double mean = 0;
    for (size_t i = c; i < values.size(); i += width) mean += values[i] / static_cast<double>(rows);
    for (size_t i = c; i < values.size(); i += width) {
      squares += (values[i] - mean) * (values[i] - mean);
      if (i >= width) products += (values[i] - mean) * (values[i - width] - mean);
    }
  }
  return squares > 0 ? products / squares : 0;
}

}  // namespace growmlp
