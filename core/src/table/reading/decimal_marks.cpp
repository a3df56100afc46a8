#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/amounts.hpp"
#include "support/text.hpp"
#include "table/reading/layout.hpp"

namespace growmlp::reading {

std::vector<Notation> find_notations(std::span<const Record> rows, const Plan& plan,
                                     const std::string& source, const Layout& layout) {
  const size_t width = plan.names.size();
  if (layout.decimal) return {width, {*layout.decimal, true}};
  std::vector<NotationEvidence> columns(width);
  std::vector<const Record*> ambiguous(width);
  NotationEvidence file;
  for (size_t c = 0; c < width; ++c) {
    for (const Record& row : rows) ambiguous[c] = columns[c].add(row[c]) ? &row : ambiguous[c];
    file.point += columns[c].point;
    file.comma += columns[c].comma;
  }
  const char usual = plan.separator == ';' ? ',' : '.';
  std::vector<Notation> notations;
  for (size_t c = 0; c < width; ++c) {
    const NotationEvidence& own = columns[c];
    const bool file_agrees = file.point == 0 || file.comma == 0;
    const std::optional<char> shown =
        own.verdict() || !file_agrees ? own.verdict() : file.verdict();
    if (!shown && ambiguous[c] != nullptr && !parse_amount((*ambiguous[c])[c], {usual, false})) {
      throw InputError(fmt::format(
          "{}, line {}, column {}: {} could hold decimals or thousands. Give --decimal point or "
          "--decimal comma.",
          source, ambiguous[c]->line, c + 1, quote((*ambiguous[c])[c])));
    }
    notations.push_back({shown.value_or(usual), shown.has_value()});
  }
  return notations;
}

}  // namespace growmlp::reading
