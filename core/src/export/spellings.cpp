#include "export/spellings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "features/matching.hpp"
#include "support/numbers.hpp"
#include "table/cells.hpp"

namespace growmlp::exporting {

std::map<std::string, std::optional<size_t>> other_spellings(
    const ColumnEncoding& column, std::span<const std::string> missing_marks) {
  constexpr int kMostDecimals = 6;
  std::vector<std::string> texts{"",     "NA", "na",   "N/A",  "n/a",  "NaN",    "nan",  "NAN",
                                 "-nan", "?",  "null", "NULL", "Null", "#N/A",   "<NA>", "\\N",
                                 "-",    "--", ".",    "None", "none", "missing"};
  const std::span<const std::string> levels = column.levels();
  for (const std::string& level : levels) {
    if (truth_value(level))
      texts.insert(texts.end(), {"true", "True", "TRUE", "1", "false", "False", "FALSE", "0"});
    const std::optional<double> value = parse_number(level);
    if (!value) continue;
    texts.insert(texts.end(), {fmt::format("{}", *value), fmt::format("{:e}", *value),
                               fmt::format("{:.18e}", *value)});
    for (int decimals = 0; decimals <= kMostDecimals; ++decimals)
      texts.push_back(fmt::format("{:.{}f}", *value, decimals));
  }
  // Prediction's own matching decides what each means.
  Table table;
  table.add_text_column("texts", texts);
  const LabelIndex index(column.known_levels(), table.cells().column(0));
  std::map<std::string, std::optional<size_t>> spellings;
  for (size_t row = 0; row < texts.size(); ++row) {
    const size_t level = index(table.cells().at(0, row));
    if (level < levels.size() ? levels[level] == texts[row] : level != LabelIndex::kMissing)
      continue;
    spellings[texts[row]] = level == LabelIndex::kMissing ? std::nullopt : std::optional(level);
  }
  for (const std::string& mark : missing_marks) spellings[mark] = std::nullopt;
  return spellings;
}

}  // namespace growmlp::exporting
