#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/text.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/layout.hpp"
#include "table/reading/row_store.hpp"

namespace growmlp::reading {
namespace {

constexpr size_t kReleaseBytes = 8'000'000;

/// If the text has a Markdown fence near its start, cuts it at the closing one, and returns the
/// number of lines before the table.
std::optional<size_t> cut_to_fence(std::string_view& text, const std::string& source) {
  constexpr size_t kLongestProse = 4000;
  const size_t opening = text.starts_with("```") ? 0 : text.substr(0, kLongestProse).find("\n```");
  if (opening == std::string_view::npos) return std::nullopt;
  const std::string_view prose = text.substr(0, opening + 1);
  // It may be within a quoted cell.
  if (std::ranges::count(prose, '"') % 2 != 0) return std::nullopt;
  const size_t closing = std::min(text.find("\n```", opening + 1), text.size());
  if (closing < text.size() && text.find("\n```", closing + 1) != std::string_view::npos)
    throw InputError(source + ": it has several Markdown fences. Leave only the table's.");
  text = text.substr(0, closing);
  return std::ranges::count(prose, '\n') + 1;
}

/// The lines up to the last that says so, where an instrument's settings come first.
std::optional<size_t> end_of_settings(std::string_view text) {
  constexpr size_t kMostLines = 200;
  constexpr size_t kLongestMark = 200;
  std::optional<size_t> last;
  text = text.substr(0, kMostLines * kLongestMark);
  for (size_t line = 1; line <= kMostLines && !text.empty(); ++line) {
    const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    std::string mark = ascii_lower(text.substr(0, end));
    std::erase_if(mark, [](char byte) {
      return std::string_view("*-=#_ \t\r\n,;").find(byte) != std::string_view::npos;
    });
    if (mark == "endofheader" || mark == "endheader" || mark == "[data]") last = line;
    text.remove_prefix(end);
  }
  return last;
}

void add_row(const Records& records, const Plan& plan, RowStore& rows) {
  // In a table of one column, a blank line is an empty cell.
  for (size_t back = rows.width() == 1 && rows.rows() > 0 ? records.blank_lines() : 0; back > 0;
       --back)
    rows.add(records.line() - back, [](size_t /*column*/) { return ""; });
  size_t count = records.size();
  while (count > 0 && records[count - 1].empty()) --count;
  if (count > rows.width() || (count > 0 && records.size() < plan.required)) {
    records.fail(std::min(records.size(), rows.width()),
                 fmt::format("the row has {} cells, but the {} {}", records.size(),
                             plan.has_header ? "header has" : "others have", rows.width()));
  }
  rows.add(records.line(), [&](size_t c) { return c < count ? records[c] : ""; });
}

void warn_of_header(const Plan& plan, const std::string& source, const WarningHandler& warn) {
  if (!plan.has_header) {
    warn(
        fmt::format("{}: line {} is read as a row, and the columns are numbered from 0. If it "
                    "names them, give --header yes.",
                    source, plan.first_line));
  } else if (plan.names.back() == std::to_string(plan.names.size() - 1)) {
    warn(fmt::format(
        "{}: line {} counts from 0, so it names the columns. If it is a row, give --header no.",
        source, plan.first_line));
  }
}

}  // namespace

Table read_csv(const Bytes& bytes, std::string_view text, const std::string& source, Layout layout,
               const WarningHandler& warn) {
  if (const auto above = cut_to_fence(text, source))
    layout.skip = std::max(*above, layout.skip.value_or(0));
  if (!layout.skip) layout.skip = end_of_settings(text);
  Plan plan = plan_reading(text, source, layout, warn);
  Records records(source, text, plan.separator);
  records.skip_to(plan.first_line);
  if (plan.has_header && records.next()) {
    for (size_t c = 0; c < records.size(); ++c) {
      if (!is_text(records[c])) records.fail(c, kNotText);
    }
  }
  RowStore rows(source, plan.forms);
  const bool first_is_free = plan.has_index || (plan.has_header && layout.needs_numbers &&
                                                !layout.needs_numbers(plan.names[0]));
  // Lines that are skipped although they could be rows.
  size_t doubtful = 0;
  size_t first_doubtful = 0;
  records.skip_comments_by([&](const Records& line) {
    // A row that starts with a sign may have a quoted cell of several lines.
    const bool spaced = line.raw().find(' ') == comment_sign(line.raw());
    if (line.size() == 0) return plan.numeric_first || spaced;
    const Record record(line, plan.separator);
    const bool whole = record.cells.size() == rows.width();
    if (!is_comment(record, rows.width(), plan.numeric_first && !(whole && first_is_free)))
      return false;
    const bool like_a_row = !plan.numeric_first || !spaced ||
                            std::ranges::count(record.cells, Text::Kind::number, loose_kind) > 0;
    if (whole && like_a_row && doubtful++ == 0) first_doubtful = records.line();
    return true;
  });
  const size_t last_skipped = plan.skipped_lines.empty() ? 0 : plan.skipped_lines.back();
  for (size_t released = 0; records.next();) {
    if (records.line() > last_skipped &&
        std::ranges::count(plan.heading, without_byte_order_mark(records.raw())) == 0)
      add_row(records, plan, rows);
    if (records.bytes_read() - released > kReleaseBytes)
      bytes.release(released = records.bytes_read());
  }
  if (doubtful > 0 && warn) {
    warn(
        fmt::format("{}, line {}: this is skipped as a comment, although it has a row's cells. {} "
                    "such line(s) are left out.",
                    source, first_doubtful, doubtful));
  }
  if (!layout.header && warn) warn_of_header(plan, source, warn);
  for (size_t c = plan.required; c < rows.width() && rows.rows() > 0; ++c) {
    if (!rows.is_used(c) && std::ranges::count(layout.expected, plan.names[c]) == 0)
      plan.names[c].clear();
  }
  return Table(rows.finish(plan.names, plan.has_header, plan.has_index ? 1 : 0, warn));
}

}  // namespace growmlp::reading
