#include "table/column_statistics.hpp"

#include <fmt/format.h>

#include <Eigen/Core>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {
namespace {

constexpr size_t kBlockRows = Cells::kBlockRows;

/// Calls visit(first row, count, index of the column), so that a file is read once, in order.
template <class Visit>
void for_each_block(const Table& table, size_t columns, const Visit& visit) {
  for (size_t first = 0; first < table.rows(); first += kBlockRows) {
    for (size_t c = 0; c < columns; ++c)
      visit(first, std::min(kBlockRows, table.rows() - first), c);
  }
}

void count_cell(const Column& column, Cell cell, size_t row, ColumnStatistics& statistics) {
  switch (column.kind(cell)) {
    case Text::Kind::number:
      ++statistics.numbers;
      statistics.least = std::min(statistics.least, column.number(cell));
      statistics.most = std::max(statistics.most, column.number(cell));
      break;
    case Text::Kind::word:
      if (statistics.words++ == 0) statistics.first_word = row;
      break;
    default:
      if (statistics.missing++ == 0) statistics.first_missing = row;
  }
}

}  // namespace

std::vector<ColumnStatistics> column_statistics(const Table& table,
                                                std::span<const size_t> columns) {
  std::vector<ColumnStatistics> all_statistics(columns.size());
  std::array<Cell, kBlockRows> block;
  std::array<double, kBlockRows> numbers{};
  for_each_block(table, columns.size(), [&](size_t first, size_t count, size_t c) {
    if (table.cells().read_finite(columns[c], first, std::span(numbers).first(count))) {
      const Eigen::Map<Eigen::ArrayXd> values(numbers.data(), static_cast<Eigen::Index>(count));
      all_statistics[c].numbers += count;
      all_statistics[c].least = std::min(all_statistics[c].least, values.minCoeff());
      all_statistics[c].most = std::max(all_statistics[c].most, values.maxCoeff());
      return;
    }
    table.cells().read(columns[c], first, std::span(block).first(count));
    ColumnStatistics statistics = all_statistics[c];
    for (size_t i = 0; i < count; ++i)
      count_cell(table.cells().column(columns[c]), block[i], first + i, statistics);
    all_statistics[c] = statistics;
  });
  return all_statistics;
}

std::vector<Moments> measure_columns(const Table& table, std::span<const size_t> columns,
                                     std::span<const ColumnStatistics> all_statistics) {
  // In units of the range, so that no square overflows and no offset cancels.
  std::vector<double> sums(columns.size());
  std::vector<double> squares(columns.size());
  // Aligned, since Eigen's order of summing follows the address.
  alignas(64) std::array<double, kBlockRows> block{};
  for_each_block(table, columns.size(), [&](size_t first, size_t count, size_t c) {
    const auto own = std::span(block).first(count);
    if (!table.cells().read_finite(columns[c], first, own)) {
      table.cells().read_numbers(columns[c], first, own);
      std::ranges::replace_if(
          own, [](double value) { return std::isnan(value); }, all_statistics[c].least);
    }
    Eigen::Map<Eigen::ArrayXd> shares(block.data(), static_cast<Eigen::Index>(count));
    shares = (shares - all_statistics[c].least) *
             (1 / (all_statistics[c].most - all_statistics[c].least));
    sums[c] += shares.sum();
    squares[c] += shares.square().sum();
  });
  std::vector<Moments> moments;
  for (size_t c = 0; c < columns.size(); ++c) {
    const ColumnStatistics& statistics = all_statistics[c];
    const double range = statistics.most - statistics.least;
    if (range <= 4 * std::numeric_limits<double>::epsilon() * std::abs(statistics.least)) {
      moments.push_back({statistics.least, 0});
      continue;
    }
    if (!std::isnormal(range)) {
      throw InputError(fmt::format("{}, column {}: its range is beyond float64. Rescale it.",
                                   table.source(), quote(table.name(columns[c]))));
    }
    const auto count = static_cast<double>(statistics.numbers);
    const double mean = sums[c] / count;
    moments.push_back(
        {statistics.least + mean * range, std::sqrt(squares[c] / count - mean * mean) * range});
  }
  return moments;
}

Tallies tally_texts(const Table& table, size_t column, size_t most,
                    const std::function<bool(Text::Kind, const std::string&)>& wanted) {
  const Column& own = table.cells().column(column);
  std::map<std::string, Tally> by_text;
  Tally unwanted;
  std::unordered_map<std::uint64_t, Tally*> by_key;
  table.cells().for_each(column, [&](size_t row, Cell cell) {
    if (by_text.size() > most) return;
    Tally*& tally = by_key[cell.key()];
    if (tally == nullptr) {
      const std::string text = own.text(cell);
      tally = wanted(own.kind(cell), text) ? &by_text.emplace(text, Tally{0, row}).first->second
                                           : &unwanted;
    }
    ++tally->rows;
  });
  Tallies tallies(by_text.begin(), by_text.end());
  std::ranges::stable_sort(
      tallies, {}, [](const auto& entry) { return parse_number(entry.first).value_or(INFINITY); });
  return tallies;
}

}  // namespace growmlp
