// LIBSVM's and SVMlight's format: the target, and then index:value for each input that is not zero.
#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/row_store.hpp"

namespace growmlp::reading {
namespace {

/// Stands for qid, which comes before the inputs.
constexpr std::int64_t kQuery = -1;

std::optional<std::int64_t> index_in(std::string_view text) {
  return parse_count<std::uint32_t>(text);
}

struct SparseLine {
  std::string_view target;
  std::vector<std::pair<std::int64_t, double>> entries;
  /// Whether an entry could not be a time such as 12:30.
  bool is_clear = false;

  /// False unless it is a target and entries of rising index. A blank line has no target.
  bool read(std::string_view line) {
    line = trimmed(line.substr(0, line.find('#')));
    const auto take_word = [&] {
      const std::string_view word = line.substr(0, line.find_first_of(" \t"));
      line = trimmed(line.substr(word.size()));
      return word;
    };
    target = take_word();
    for (entries.clear(); !line.empty();) {
      const std::string_view word = take_word();
      const size_t colon = word.find(':');
      if (colon == std::string_view::npos) return false;
      const std::string_view typed = word.substr(colon + 1);
      const auto index = word.starts_with("qid:") ? kQuery : index_in(word.substr(0, colon));
      const auto value = ascii_lower(typed) == "nan" ? NAN : parse_number(typed, {});
      if (!index || !value || (!entries.empty() && *index <= entries.back().first)) return false;
      entries.emplace_back(*index, *value);
      is_clear = is_clear || entries.size() > 2 || std::min(typed.find('.'), typed.size()) != 2 ||
                 typed[0] == '-';
    }
    return target.empty() || parse_number(target);
  }
};

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

bool starts_as_libsvm(std::string_view text) {
  constexpr size_t kFewestLines = 2;
  constexpr size_t kMostLines = 1000;
  SparseLine line;
  size_t rows = 0;
  for (size_t seen = 0;
       seen < kMostLines && !text.empty() && !(line.is_clear && rows >= kFewestLines); ++seen) {
    if (!line.read(take_line(text))) return false;
    rows += line.target.empty() ? 0 : 1;
  }
  return line.is_clear;
}

}  // namespace

std::optional<Table> read_libsvm(std::string_view text, const std::string& source,
                                 const Layout& layout) {
  if (!starts_as_libsvm(text.substr(0, kLongestRecord))) return std::nullopt;
  std::map<std::int64_t, SparseCells> inputs;
  // A file leaves out an input that is always zero.
  for (const std::string& name : layout.expected) {
    if (const auto index = name.starts_with('x') ? index_in(name.substr(1)) : std::nullopt)
      inputs[*index];
  }
  RowStore targets(source, std::vector<CellForm>(1));
  SparseLine line;
  for (size_t number = 1; !text.empty(); ++number) {
    const auto fail = [&](std::string_view cause) {
      throw InputError(fmt::format("{}, line {}: {}.", source, number, cause));
    };
    if (!line.read(take_line(text)))
      fail("a line of LIBSVM is one number, and then index:value with rising indices");
    if (line.target.empty()) continue;
    for (const auto& [index, value] : line.entries) {
      SparseCells& own = inputs[index];
      own.rows.push_back(targets.rows());
      own.values.push_back(value);
    }
    targets.add(number, [&](size_t /*column*/) { return line.target; });
    if (inputs.size() >= kMostColumns) fail(too_many_columns());
    if (targets.rows() * inputs.size() > kMostSparseCells)
      fail(fmt::format("sparse rows may stand for at most {} cells", kMostSparseCells));
  }
  const size_t rows = targets.rows();
  const Cells target = targets.finish(std::vector<std::string>{"target"}, true, 0, {});
  Runs lines;
  for (size_t row = 0; row < rows; ++row) lines.append(target.line(row));
  Cells cells(source, std::move(lines));
  for (auto& [index, own] : inputs) {
    cells.add(
        index == kQuery ? "qid" : fmt::format("x{}", index),
        {.type = Column::Type::float64, .sparse = std::make_shared<SparseCells>(std::move(own))},
        rows);
  }
  cells.add("target", target.column(0), rows);
  return Table(std::move(cells));
}

}  // namespace growmlp::reading
