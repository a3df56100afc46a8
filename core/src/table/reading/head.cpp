// Finds a text file's separator, and tells its comments from its records.
#include <algorithm>
#include <map>
#include <set>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/reading/layout.hpp"

namespace growmlp::reading {
namespace {

/// The likelier first.
constexpr std::string_view kSeparators = "\t;,| ";
constexpr size_t kHeadRecords = 1000;
constexpr size_t kHeadBytes = 1'000'000;
constexpr size_t kFewestRecords = 8;

bool has_number(const Record& record) {
  return std::ranges::any_of(record.cells,
                             [](auto& cell) { return loose_kind(cell) == Text::Kind::number; });
}

/// The commonest number of cells, and the share of the records that have it.
std::pair<size_t, double> usual_width(std::span<const Record> records) {
  std::map<size_t, size_t> counts;
  for (const Record& record : records) ++counts[record.cells.size()];
  std::pair<size_t, size_t> best;
  for (const auto& entry : counts)
    best = entry.second >= best.second ? std::pair<size_t, size_t>(entry) : best;
  return {best.first, static_cast<double>(best.second) /
                          static_cast<double>(std::max<size_t>(records.size(), 1))};
}

/// Leaves bare numbers, which is what tells a row from a header.
void strip_affixes(Head& head, std::span<Record> all) {
  for (size_t c = 0; c < head.width; ++c) {
    std::vector<std::string_view> cells;
    for (const Record& record : head.later()) cells.push_back(record[c]);
    const Affixes& own = head.affixes.emplace_back(find_affixes(cells));
    if (!own.stamped && !own.surround_numbers()) continue;
    for (const std::span<Record> records : {std::span(head.records), all}) {
      for (Record& record : records) {
        if (c < record.cells.size()) record.cells[c] = std::string(without_affixes(record[c], own));
      }
    }
  }
}

/// Lines of words that come again, above rows that have numbers.
void drop_repeated_headings(std::vector<Record>& records) {
  if (std::ranges::count_if(records, has_number) * size_t{2} <= records.size()) return;
  std::set<std::string_view> seen;
  std::erase_if(records, [&](const Record& record) {
    return !has_number(record) && !seen.insert(without_byte_order_mark(record.raw)).second;
  });
}

Head read_head(std::string_view text, const std::string& source, const Layout& layout,
               char separator) {
  std::vector<Record> all;
  Records records(source, text, separator);
  records.skip_to(layout.skip.value_or(0) + 1);
  records.skip_comments_by([](const Records& line) { return line.size() == 0; });
  Head head{separator};
  try {
    for (size_t seen = 0, signed_lines = 0;
         seen < kHeadRecords && signed_lines < 20 * kHeadRecords &&
         (seen + signed_lines < kFewestRecords || records.bytes_read() < kHeadBytes) &&
         records.next();) {
      Record record(records, separator);
      ++(record.sign == 0 ? seen : signed_lines);
      if (std::ranges::all_of(record.cells, &std::string::empty)) continue;
      if (record.sign == 0) head.records.push_back(record);
      all.push_back(std::move(record));
    }
  } catch (const InputError&) {
    // Under the right separator, reading the rows meets this fault again and reports it.
    if (records.size() > kMostColumns && separator != ' ') throw;
  }
  // Where only a header lacks the sign, the signs are data, as in a column of colours.
  if (head.records.size() < 2 && !std::ranges::any_of(head.records, has_number) && !all.empty() &&
      all.back().sign > 0)
    head.records = all;
  head.width = usual_width(head.later()).first;
  strip_affixes(head, all);
  const bool numeric_first = head.is_numeric(0) && head.records.back().sign == 0;
  head.records.clear();
  for (Record& record : all) {
    (is_comment(record, head.width, numeric_first) ? head.comments : head.records)
        .push_back(std::move(record));
  }
  drop_repeated_headings(head.records);
  head.numeric_first = numeric_first;
  return head;
}

/// Whether the cell is several numbers with blanks between.
bool packs_numbers(const std::string& cell) {
  if (cell.find('"') != std::string::npos || loose_kind(cell) != Text::Kind::word) return false;
  Records parts("", cell, ' ');
  bool numbers = parts.next();
  for (size_t c = 0; c < parts.size(); ++c)
    numbers = numbers && loose_kind(parts[c]) != Text::Kind::word;
  return numbers;
}

auto merit(const Head& head, const Layout& layout) {
  constexpr double kRegular = 0.7;
  const auto later = static_cast<double>(std::max<size_t>(head.later().size(), 1));
  double numeric = 0;
  double packed = 0;
  for (const Record& record : head.later()) {
    const auto words = std::ranges::count(record.cells, Text::Kind::word, loose_kind);
    numeric += (1 - static_cast<double>(words) / static_cast<double>(record.cells.size())) / later;
    packed +=
        head.separator == '\t' && words > 0 && std::ranges::any_of(record.cells, packs_numbers)
            ? 1 / later
            : 0;
  }
  // Blanks also stand within cells, so they must yield little but numbers to beat a mark. A tab
  // among them is just one more blank.
  const double doubt = head.separator == ' ' && numeric < 0.99 ? 1 : packed > 0.5 ? 2 : 0;
  const double regular = usual_width(head.later()).second;
  const Record* header = expected_header(head, layout);
  return std::tuple(header != nullptr, header != nullptr && header->cells.size() == head.width,
                    head.width > 1 && regular > kRegular, head.width > 1,
                    head.separator == ',' && head.width == 1, std::round(100 * (numeric - doubt)),
                    regular, usual_width(head.records).second);
}

}  // namespace

bool Head::is_numeric(size_t column) const {
  std::map<Text::Kind, size_t> kinds;
  for (const Record& record : later()) ++kinds[loose_kind(record[column])];
  return kinds[Text::Kind::number] > kinds[Text::Kind::word];
}

Record::Record(const Records& records, char separator)
    : line(records.line()), raw(records.raw()), sign(comment_sign(raw)) {
  for (size_t c = 0; c < records.size(); ++c) cells.emplace_back(records[c]);
  // Such as #N/A.
  if (sign > 0 && loose_kind(cells[0]) != Text::Kind::word) sign = 0;
  // A sign may stand before the header, as NumPy writes it. In "# of rooms" and "% fat" it is part
  // of a name.
  if (sign == 0 || raw.substr(sign).starts_with(" of ")) return;
  if (separator == ' ' && cells[0].size() == sign) {
    if (cells.size() > 1) cells.erase(cells.begin());
  } else if (raw[0] != '%' && cells[0].substr(sign).starts_with(' ')) {
    cells[0].erase(0, sign + 1);
  }
}

bool is_comment(const Record& record, size_t width, bool numeric_first) {
  if (record.sign == 0 || numeric_first) return record.sign > 0;
  const std::string_view rest = record.raw.substr(record.sign);
  const bool spaced = rest.empty() || rest[0] == ' ' || rest[0] == record.raw[0];
  if (record.cells.size() != width) return spaced || record.cells.size() == 1;
  return spaced && width > 1 &&
         std::ranges::count(record.cells, Text::Kind::number, loose_kind) == 0;
}

const Record* expected_header(const Head& head, const Layout& layout) {
  if (layout.expected.empty() || layout.header == false) return nullptr;
  const auto plain = [](std::string_view name) {
    return case_folded(name.substr(name.starts_with("# ") ? 2 : 0));
  };
  const auto has_all = [&](const Record& record) {
    std::set<std::string> names;
    for (const std::string& cell : record.cells) names.insert(plain(cell));
    return std::ranges::all_of(layout.expected,
                               [&](const auto& name) { return names.contains(plain(name)); });
  };
  for (const Record& record :
       std::span(head.records).first(std::min(head.records.size(), kMostTitles))) {
    if (has_all(record)) return &record;
  }
  for (const Record& record : head.comments) {
    const bool leads = head.records.empty() || record.line < head.records[0].line;
    if (leads && (head.records.empty() || record.cells.size() == head.width) && has_all(record))
      return &record;
  }
  return nullptr;
}

Head best_head(std::string_view text, const std::string& source, const Layout& layout) {
  if (layout.separator) return read_head(text, source, layout, *layout.separator);
  Head best = read_head(text, source, layout, kSeparators[0]);
  auto most = merit(best, layout);
  for (const char separator : kSeparators.substr(1)) {
    Head head = read_head(text, source, layout, separator);
    if (const auto own = merit(head, layout); own > most)
      std::tie(best, most) = std::pair(std::move(head), own);
  }
  return best;
}

}  // namespace growmlp::reading
