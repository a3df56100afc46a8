#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/text.hpp"
#include "table/reading/layout.hpp"

namespace growmlp::reading {
namespace {

/// Counts the cells that are numbers under only one decimal mark.
struct Evidence {
  size_t point = 0;
  size_t comma = 0;
  /// A cell such as 1,234 that is another number under each.
  const Record* ambiguous = nullptr;

  std::optional<char> verdict() const {
    if (point + comma == 0) return std::nullopt;
    return comma > point ? ',' : '.';
  }
};

}  // namespace

Text::Kind loose_kind(std::string_view cell) {
  return parse_number(cell, {',', true}) ? Text::Kind::number : read_text(cell, {'.', true}).kind;
}

std::vector<Notation> find_notations(std::span<const Record> rows, const Plan& plan,
                                     const std::string& source, const Layout& layout) {
  const size_t width = plan.names.size();
  if (layout.decimal) return {width, {*layout.decimal, true}};
  std::vector<Evidence> columns(width);
  Evidence file;
  for (const Record& row : rows) {
    for (size_t c = 0; c < width; ++c) {
      const auto by_point = parse_number(row[c], {'.', true});
      const auto by_comma = parse_number(row[c], {',', true});
      for (Evidence* evidence : {&columns[c], &file}) {
        evidence->point += by_point && !by_comma ? 1 : 0;
        evidence->comma += by_comma && !by_point ? 1 : 0;
      }
      if (by_point && by_comma && by_point != by_comma) columns[c].ambiguous = &row;
    }
  }
  const char usual = plan.separator == ';' ? ',' : '.';
  std::vector<Notation> notations;
  for (size_t c = 0; c < width; ++c) {
    const Evidence& own = columns[c];
    const bool file_agrees = file.point == 0 || file.comma == 0;
    const std::optional<char> shown =
        own.verdict() || !file_agrees ? own.verdict() : file.verdict();
    if (!shown && own.ambiguous != nullptr && !parse_number((*own.ambiguous)[c], {usual, false})) {
      throw InputError(fmt::format(
          "{}, line {}, column {}: {} could hold decimals or thousands. Give --decimal point or "
          "--decimal comma.",
          source, own.ambiguous->line, c + 1, quote((*own.ambiguous)[c])));
    }
    notations.push_back({shown.value_or(usual), shown.has_value()});
  }
  return notations;
}

}  // namespace growmlp::reading
