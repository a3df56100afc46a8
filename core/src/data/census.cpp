#include "data/census.hpp"

#include <fmt/format.h>

#include <Eigen/Core>

#include "data/text.hpp"
#include "growmlp/error.hpp"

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

void count_cell(const Column& column, Cell cell, size_t row, Census& census) {
  switch (column.kind(cell)) {
    case Text::Kind::number:
      ++census.numbers;
      census.least = std::min(census.least, column.number(cell));
      census.most = std::max(census.most, column.number(cell));
      break;
    case Text::Kind::word:
      if (census.words++ == 0) census.first_word = row;
      break;
    default:
      if (census.missing++ == 0) census.first_missing = row;
  }
}

}  // namespace

std::vector<Census> take_census(const Table& table, std::span<const size_t> columns) {
  std::vector<Census> censuses(columns.size());
  std::array<Cell, kBlockRows> block;
  std::array<double, kBlockRows> numbers{};
  for_each_block(table, columns.size(), [&](size_t first, size_t count, size_t c) {
    if (table.cells().read_finite(columns[c], first, std::span(numbers).first(count))) {
      const Eigen::Map<Eigen::ArrayXd> values(numbers.data(), static_cast<Eigen::Index>(count));
      censuses[c].numbers += count;
      censuses[c].least = std::min(censuses[c].least, values.minCoeff());
      censuses[c].most = std::max(censuses[c].most, values.maxCoeff());
      return;
    }
    table.cells().read(columns[c], first, std::span(block).first(count));
    Census census = censuses[c];
    for (size_t i = 0; i < count; ++i)
      count_cell(table.cells().column(columns[c]), block[i], first + i, census);
    censuses[c] = census;
  });
  return censuses;
}

std::vector<Moments> measure_columns(const Table& table, std::span<const size_t> columns,
                                     std::span<const Census> censuses) {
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
          own, [](double value) { return std::isnan(value); }, censuses[c].least);
    }
    Eigen::Map<Eigen::ArrayXd> shares(block.data(), static_cast<Eigen::Index>(count));
    shares = (shares - censuses[c].least) * (1 / (censuses[c].most - censuses[c].least));
    sums[c] += shares.sum();
    squares[c] += shares.square().sum();
  });
  std::vector<Moments> moments;
  for (size_t c = 0; c < columns.size(); ++c) {
    const Census& census = censuses[c];
    const double range = census.most - census.least;
    if (range <= 4 * std::numeric_limits<double>::epsilon() * std::abs(census.least)) {
      moments.push_back({census.least, 0});
      continue;
    }
    if (!std::isnormal(range)) {
      throw InputError(fmt::format("{}, column {}: its range is beyond float64. Rescale it.",
                                   table.source(), quote(table.name(columns[c]))));
    }
    const auto count = static_cast<double>(census.numbers);
    const double mean = sums[c] / count;
    moments.push_back(
        {census.least + mean * range, std::sqrt(squares[c] / count - mean * mean) * range});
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
