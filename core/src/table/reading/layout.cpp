#include "table/reading/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/reading/records.hpp"

namespace growmlp::reading {
namespace {

/// The likelier first.
constexpr std::string_view kSeparators = "\t;|, ";
constexpr size_t kHeadRecords = 1000;
constexpr size_t kHeadBytes = 1'000'000;
constexpr size_t kFewestRecords = 8;
constexpr size_t kMostTitles = 100;

size_t filled(const Record& record) {
  return std::ranges::count_if(record.cells, [](const std::string& cell) { return !cell.empty(); });
}

/// The start of the file under one separator.
struct Head {
  char separator;
  std::vector<Record> records{};
  /// The usual number of cells.
  size_t width = 0;
  /// The shares of the later records that have it, and of their cells that are not words.
  double regular = 0;
  double numeric = 0;

  /// Titles come first, so the later records show the table.
  std::span<const Record> later() const { return std::span(records).subspan(records.size() / 2); }
};

Head read_head(std::string_view text, const std::string& source, const Layout& layout,
               char separator) {
  Head head{separator};
  Records records(source, text, separator);
  records.skip_to(layout.skip.value_or(0) + 1);
  try {
    for (size_t seen = 0;
         seen < kHeadRecords && (seen < kFewestRecords || records.bytes_read() < kHeadBytes) &&
         records.next();
         ++seen) {
      Record record{{}, records.line()};
      for (size_t c = 0; c < records.size(); ++c) record.cells.emplace_back(records[c]);
      // A comment sign may stand before the header, as NumPy writes it.
      if (record[0] == "#" && separator == ' ') record.cells.erase(record.cells.begin());
      if (record[0].starts_with("# ")) record.cells[0].erase(0, 2);
      if (filled(record) > 0) head.records.push_back(std::move(record));
    }
  } catch (const InputError&) {
    // Under the right separator, reading the rows meets this fault again and reports it.
    if (records.size() > kMostColumns && separator != ' ') throw;
  }
  std::map<size_t, double> shares;
  for (const Record& record : head.later()) {
    const double share = 1 / static_cast<double>(head.later().size());
    shares[record.cells.size()] += share;
    for (const std::string& cell : record.cells) {
      if (loose_kind(cell) != Text::Kind::word)
        head.numeric += share / static_cast<double>(record.cells.size());
    }
  }
  for (const auto& [width, share] : shares) {
    if (share >= head.regular) std::tie(head.width, head.regular) = std::tie(width, share);
  }
  return head;
}

std::optional<size_t> expected_header(const Head& head, const Layout& layout) {
  if (layout.expected.empty() || layout.header == false) return std::nullopt;
  for (size_t index = 0; index < std::min(head.records.size(), kMostTitles); ++index) {
    const auto& cells = head.records[index].cells;
    const std::set<std::string_view> names(cells.begin(), cells.end());
    const auto present = [&](const std::string& name) { return names.contains(name); };
    if (std::ranges::all_of(layout.expected, present)) return index;
  }
  return std::nullopt;
}

/// The separator that gives regular rows with the most numbers in them.
Head best_head(std::string_view text, const std::string& source, const Layout& layout) {
  if (layout.separator) return read_head(text, source, layout, *layout.separator);
  const auto merit = [&](const Head& head) {
    constexpr double kRegular = 0.7;
    // Blanks also stand within cells, so they must yield little but numbers to beat a mark.
    const double doubt = head.separator == ' ' && head.numeric < 0.99 ? 1 : 0;
    return std::tuple(expected_header(head, layout).has_value(),
                      head.width > 1 && head.regular > kRegular, head.width > 1,
                      head.separator == ',' && head.width == 1,
                      std::round(100 * (head.numeric - doubt)), head.regular);
  };
  Head best = read_head(text, source, layout, kSeparators[0]);
  for (const char separator : kSeparators.substr(1)) {
    Head head = read_head(text, source, layout, separator);
    if (merit(head) > merit(best)) best = std::move(head);
  }
  return best;
}

enum class Verdict : std::uint8_t { names, values, unclear };

/// Tells a record of names from one of values, by comparing it with the records below.
Verdict judge_record(std::span<const Record> records, size_t width) {
  const Record& first = records[0];
  const auto below = records.subspan(1);
  size_t words_over_numbers = 0;
  size_t numbers = 0;
  size_t repeated_below = 0;
  size_t unlike_levels_below = 0;
  for (size_t c = 0; c < width; ++c) {
    std::map<Text::Kind, size_t> kinds;
    std::set<std::string_view> distinct;
    for (const Record& record : below) {
      ++kinds[loose_kind(record[c])];
      distinct.insert(record[c]);
    }
    const Text::Kind kind = loose_kind(first[c]);
    numbers += kind == Text::Kind::number ? 1 : 0;
    if (kind != Text::Kind::word) continue;
    if (kinds[Text::Kind::number] > kinds[Text::Kind::word]) {
      ++words_over_numbers;
    } else if (distinct.contains(first[c])) {
      ++repeated_below;
    } else if (4 * distinct.size() <= below.size()) {
      ++unlike_levels_below;
    }
  }
  if (words_over_numbers > 0 && words_over_numbers >= numbers && repeated_below == 0)
    return Verdict::names;
  if (words_over_numbers + unlike_levels_below == 0 && numbers + repeated_below > 0)
    return Verdict::values;
  if (numbers == 0 && 2 * repeated_below < width) return Verdict::names;
  return Verdict::unclear;
}

/// The names that pandas gives unnamed columns, after its own index if that was written.
bool counts_from_zero(const Record& record) {
  const size_t first = record[0].empty() ? 1 : 0;
  for (size_t c = first; c < record.cells.size(); ++c) {
    if (record[c] != std::to_string(c - first)) return false;
  }
  return record.cells.size() > 2;
}

bool looks_like_index(std::span<const Record> rows) {
  std::set<std::string_view> seen;
  return std::ranges::all_of(rows, [&](const Record& row) {
    const auto number = parse_number(row[0]);
    const bool whole =
        number ? *number == std::round(*number) : loose_kind(row[0]) == Text::Kind::word;
    return whole && seen.insert(row[0]).second;
  });
}

class Planner {
 public:
  Planner(Head head, const std::string& source, const Layout& layout)
      : head_(std::move(head)), source_(source), layout_(layout), records_(head_.records) {}

  Plan plan() {
    const bool has_header = move_to_first_record();
    Plan plan{head_.separator, has_header, records_[0].line, std::vector<std::string>(head_.width)};
    if (has_header) {
      const Record& header = records_[0];
      records_ = records_.subspan(1);
      plan.names = header.cells;
      if (lacks_index_name(header, records_)) plan.names.insert(plan.names.begin(), "");
      plan.has_index =
          plan.names[0] == "Unnamed: 0" || (plan.names[0].empty() && looks_like_index(records_));
    }
    plan.notations = find_notations(records_, plan, source_, layout_);
    return plan;
  }

 private:
  [[noreturn]] void fail(const Record& record, std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}.", source_, record.line, cause));
  }

  /// As R writes a table. Its row names count from 1, or are words.
  bool lacks_index_name(const Record& header, std::span<const Record> rows) const {
    return header.cells.size() > 1 && header.cells.size() + 1 == head_.width && !rows.empty() &&
           std::ranges::any_of(rows, [](const Record& row) { return !row.cells.back().empty(); }) &&
           std::ranges::all_of(
               rows, [&](const Record& row) { return row.cells.size() == head_.width; }) &&
           looks_like_index(rows) && (rows[0][0] == "1" || !parse_number(rows[0][0]));
  }

  /// Too narrow for a header or a row, or with only a few cells of the many.
  bool is_title(const Record& record) const {
    const size_t usual = filled(std::ranges::max(head_.later(), {}, filled));
    return 2 * filled(record) <= usual || record.cells.size() + 1 < usual ||
           filled(record) > head_.width;
  }

  /// Passes over titles, and returns whether the record after them is a header.
  bool move_to_first_record() {
    if (const auto index = expected_header(head_, layout_)) {
      records_ = records_.subspan(*index);
      return true;
    }
    if (layout_.header == false) return false;
    if (!layout_.skip) skip_titles();
    if (layout_.header || counts_from_zero(records_[0])) return true;
    const Verdict verdict = judge_record(records_, head_.width);
    if (verdict == Verdict::unclear) {
      fail(records_[0],
           "this could name the columns or be a row. Give --header yes or --header no");
    }
    if (verdict == Verdict::values && has_text_above_) {
      fail(head_.records[0],
           fmt::format("it has {} cell(s), but the rows have {}. Correct it, or if "
                       "it is a title give --skip {}",
                       filled(head_.records[0]), head_.width, records_[0].line - 1));
    }
    if (verdict == Verdict::names && is_second_header(records_.subspan(1))) {
      fail(records_[0],
           fmt::format("line {} could also name the columns. Give --skip {} if it does, or remove "
                       "it if it holds units",
                       records_[1].line, records_[1].line - 1));
    }
    return verdict == Verdict::names;
  }

  void skip_titles() {
    size_t titles = 0;
    for (size_t index = 0; index + 1 < std::min(records_.size(), kMostTitles); ++index) {
      const Record& record = records_[index];
      const bool title = is_title(record);
      if (title && std::ranges::all_of(record.cells, [](const auto& cell) {
            return loose_kind(cell) != Text::Kind::word;
          }))
        break;
      if (!title &&
          !(record.cells.size() < head_.width && is_second_header(records_.subspan(index + 1))))
        break;
      titles = index + 1;
    }
    has_text_above_ = titles > 0;
    records_ = records_.subspan(titles);
  }

  /// No numbers, and a word over a column that has no other.
  bool is_second_header(std::span<const Record> records) const {
    if (records.size() < 2) return false;
    size_t over_numbers = 0;
    for (size_t c = 0; c < head_.width; ++c) {
      if (loose_kind(records[0][c]) == Text::Kind::number) return false;
      if (loose_kind(records[0][c]) != Text::Kind::word) continue;
      over_numbers += std::ranges::none_of(records.subspan(1),
                                           [&](const Record& record) {
                                             return loose_kind(record[c]) == Text::Kind::word;
                                           })
                          ? 1
                          : 0;
    }
    return over_numbers > 0;
  }

  Head head_;
  const std::string& source_;
  const Layout& layout_;
  std::span<const Record> records_;
  bool has_text_above_ = false;
};

}  // namespace

Plan plan_reading(std::string_view text, const std::string& source, const Layout& layout) {
  Head head = best_head(text, source, layout);
  if (head.records.empty()) {
    Records records(source, text, head.separator);
    records.skip_to(layout.skip.value_or(0) + 1);
    while (records.next() && records.line() <= kHeadRecords) continue;
    throw InputError(source + ": the file is empty.");
  }
  return Planner(std::move(head), source, layout).plan();
}

}  // namespace growmlp::reading
