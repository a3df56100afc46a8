// Finds which line names a text file's columns, and where its rows start.
#include "table/reading/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp::reading {
namespace {

size_t filled(const Record& record) {
  return std::ranges::count_if(record.cells, [](const std::string& cell) { return !cell.empty(); });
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

/// Such as ---|:--: under a Markdown table's header.
bool is_rule(const Record& record) {
  return std::ranges::all_of(record.cells,
                             [](const auto& cell) {
                               return cell.find_first_not_of("-=:+") == std::string::npos;
                             }) &&
         std::ranges::any_of(record.cells, [](const auto& cell) { return cell.size() > 2; });
}

/// How many of a header's last names are such as "Comment", whose cells loggers leave off.
size_t trailing_notes(std::span<const std::string> names) {
  constexpr auto kNotes = std::to_array<std::string_view>(
      {"comment", "note", "remark", "annotation", "event", "marker", "message", "flag", "tag",
       "kommentar", "bemerkung", "commentaire", "comentario"});
  const auto is_note = [&](const std::string& name) {
    const std::string lower = ascii_lower(name);
    return std::ranges::count(kNotes,
                              lower.substr(0, lower.size() - (lower.ends_with('s') ? 1 : 0))) > 0;
  };
  return std::find_if_not(names.rbegin(), names.rend(), is_note) - names.rbegin();
}

class Planner {
 public:
  Planner(Head head, const std::string& source, const Layout& layout)
      : head_(std::move(head)), source_(source), layout_(layout), records_(head_.records) {
    for (size_t c = 0; c < head_.width; ++c) {
      numeric_.push_back(head_.is_numeric(c));
      empty_.push_back(
          std::ranges::all_of(head_.later(), [&](const Record& row) { return row[c].empty(); }));
    }
  }

  Plan plan(const WarningHandler& warn) {
    const Record* header = find_header();
    Plan plan{.separator = head_.separator,
              .has_header = header != nullptr,
              .first_line = (header != nullptr ? *header : records_[0]).line,
              .names = std::vector<std::string>(head_.width),
              .numeric_first = head_.numeric_first};
    if (header != nullptr) {
      while (!records_.empty() && records_[0].line <= header->line) records_ = records_.subspan(1);
      skip_further_headers(plan, warn);
      plan.names = header->cells;
      find_heading(*header, plan);
      if (lacks_index_name(*header, records_)) plan.names.insert(plan.names.begin(), "");
      plan.has_index =
          plan.names[0] == "Unnamed: 0" || (plan.names[0].empty() && looks_like_index(records_));
    }
    plan.required = plan.names.size();
    while (plan.has_header && plan.required > 0 && plan.names[plan.required - 1].empty())
      --plan.required;
    if (!records_.empty() && head_.width < plan.required &&
        head_.width + trailing_notes(std::span(plan.names).first(plan.required)) >= plan.required)
      plan.required = head_.width;
    head_.affixes.resize(plan.names.size());
    for (const Notation notation : find_notations(records_, plan, source_, layout_))
      plan.forms.push_back({notation, head_.affixes[plan.forms.size()]});
    return plan;
  }

 private:
  [[noreturn]] void fail(const Record& record, std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}.", source_, record.line, cause));
  }

  /// Only where no row could be spelt like one of its lines.
  void find_heading(const Record& header, Plan& plan) const {
    if (!has_words_over_numbers(header) && !(head_.width > 1 && is_all_names(header))) return;
    plan.heading = {header.raw};
    for (const Record* record = head_.records.data(); record != records_.data(); ++record) {
      if (record != &header && (has_words_over_numbers(*record) || is_title(*record)))
        plan.heading.push_back(record->raw);
    }
  }

  /// As R writes a table. Its row names are quoted, count from 1, or are words.
  bool lacks_index_name(const Record& header, std::span<const Record> rows) const {
    return header.cells.size() > 1 && header.cells.size() + 1 == head_.width && !rows.empty() &&
           std::ranges::any_of(rows, [](const Record& row) { return !row.cells.back().empty(); }) &&
           std::ranges::all_of(
               rows, [&](const Record& row) { return row.cells.size() == head_.width; }) &&
           looks_like_index(rows) &&
           (trimmed(rows[0].raw).starts_with('"') || rows[0][0] == "1" ||
            !parse_number(rows[0][0]));
  }

  /// Too narrow for a header or a row, or with only a few cells of the many.
  bool is_title(const Record& record) const {
    const size_t usual = filled(std::ranges::max(head_.later(), {}, filled));
    return 2 * filled(record) <= usual || record.cells.size() + 1 < usual ||
           filled(record) > head_.width + trailing_notes(record.cells);
  }

  /// Passes over titles. Null if the record after them is a row.
  const Record* find_header() {
    if (const Record* expected = expected_header(head_, layout_)) return expected;
    if (records_.empty()) return &head_.comments.back();
    if (layout_.header == false) return nullptr;
    if (const Record* commented = header_among_comments()) return commented;
    if (!layout_.skip) skip_titles();
    if (layout_.header || counts_from_zero(records_[0])) return records_.data();
    const Verdict verdict = is_further_header(records_.subspan(1)) && is_all_names(records_[0])
                                ? Verdict::names
                                : judge_record(records_, head_.width);
    if (verdict == Verdict::unclear) {
      fail(records_[0],
           "this could name the columns or be a row. Give --header yes or --header no");
    }
    // A sketch that labels its numbers prints no header, whatever it says as it starts.
    const bool labelled = std::ranges::any_of(
        head_.affixes, [](const Affixes& own) { return own.stamped || !own.label.empty(); });
    if (verdict == Verdict::values && has_text_above_ && !labelled) {
      fail(head_.records[0],
           fmt::format("it has {} cell(s), but the rows have {}. Correct it, or if "
                       "it is a title give --skip {}",
                       filled(head_.records[0]), head_.width, records_[0].line - 1));
    }
    return verdict == Verdict::names ? records_.data() : nullptr;
  }

  /// But for the first, which may stand over an index.
  bool is_all_names(const Record& record) const {
    std::set<std::string_view> distinct;
    size_t width = 0;
    for (size_t c = 0; c < head_.width; ++c) {
      // A sheet's table need not start under its title.
      if (empty_[c] && record[c].empty()) continue;
      distinct.insert(record[c]);
      ++width;
    }
    return record.cells.size() == head_.width && distinct.size() == width &&
           std::ranges::count(record.cells, Text::Kind::number, loose_kind) == 0 &&
           !is_rule(record);
  }

  /// The last that fits the rows, unless a plain line names the columns or the one before it fits
  /// too.
  const Record* header_among_comments() const {
    const Record* found = nullptr;
    for (const Record& comment : head_.comments) {
      if (comment.line > records_[0].line) break;
      const bool goes_on =
          found != nullptr && found->line + 1 == comment.line && looks_like_units(comment);
      if (is_all_names(comment) && !goes_on) found = &comment;
    }
    // A name may start with a sign, as in "# of rooms", and its line need not be tidy.
    if (found == nullptr && !head_.comments.empty() &&
        head_.comments[0].line + 1 == records_[0].line && head_.separator != ' ' &&
        head_.comments[0].cells.size() == head_.width &&
        filled(head_.comments[0]) >
            std::ranges::count(head_.comments[0].cells, Text::Kind::number, loose_kind) + size_t{1})
      found = head_.comments.data();
    if (found == nullptr || looks_like_units(records_[0])) return found;
    const bool plain_header =
        std::ranges::count(numeric_, true) > 0
            ? has_words_over_numbers(records_[0]) || counts_from_zero(records_[0])
            : head_.separator == ' ' || found->line + 1 < records_[0].line;
    return plain_header ? nullptr : found;
  }

  bool has_words_over_numbers(const Record& record) const {
    for (size_t c = 0; c < head_.width; ++c) {
      if (numeric_[c] && loose_kind(record[c]) == Text::Kind::word) return true;
    }
    return false;
  }

  /// Most of its cells are in brackets, or have a mark that a name would not.
  static bool looks_like_units(const Record& record) {
    const auto units = std::ranges::count_if(record.cells, [](const std::string& cell) {
      return cell.starts_with('(') || cell.starts_with('[') || cell == "-" || cell == "%" ||
             (cell.size() < 7 &&
              (cell.find('/') != std::string::npos || cell.find("°") != std::string::npos));
    });
    return units > 0 && 2 * static_cast<size_t>(units) >= filled(record) &&
           std::ranges::count(record.cells, Text::Kind::number, loose_kind) == 0;
  }

  /// Whether the first record has words over numbers, no number but a unit's 1, and no level of the
  /// rows below.
  bool is_further_header(std::span<const Record> records) const {
    if (records.size() < 2) return false;
    const Record& first = records[0];
    size_t words = 0;
    size_t ones = 0;
    for (size_t c = 0; c < head_.width; ++c) {
      const Text::Kind kind = loose_kind(first[c]);
      if (kind == Text::Kind::number && first[c] != "1") return is_rule(first);
      ones += kind == Text::Kind::number ? 1 : 0;
      if (kind != Text::Kind::word) continue;
      words += numeric_[c] ? 1 : 0;
      const auto same = [&](const Record& row) { return &row != &first && row[c] == first[c]; };
      if (std::ranges::any_of(head_.later(), same)) return false;
    }
    return words > ones || is_rule(first);
  }

  void skip_further_headers(Plan& plan, const WarningHandler& warn) {
    constexpr size_t kMostLines = 8;
    for (; plan.skipped_lines.size() < kMostLines && is_further_header(records_);
         records_ = records_.subspan(1)) {
      plan.skipped_lines.push_back(records_[0].line);
      if (!warn || is_rule(records_[0])) continue;
      warn(
          fmt::format("{}, line {}: this is skipped as part of the header, such as units. If it "
                      "names the columns, give --skip {}.",
                      source_, records_[0].line, records_[0].line - 1));
    }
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
      // A logger's first line describes the logger, and may be as wide as the table.
      const bool precedes_names =
          !is_all_names(record) && is_all_names(records_[index + 1]) &&
          is_further_header(records_.subspan(index + 1)) &&
          !looks_like_units(records_[index + 1]) &&
          std::ranges::count(record.cells, Text::Kind::word, loose_kind) > 0;
      const bool narrow = record.cells.size() < head_.width &&
                          is_further_header(records_.subspan(index + 1)) &&
                          !is_rule(records_[index + 1]);
      if (!title && !precedes_names && !narrow) break;
      titles = index + 1;
    }
    has_text_above_ = titles > 0;
    records_ = records_.subspan(titles);
  }

  Head head_;
  const std::string& source_;
  const Layout& layout_;
  std::span<const Record> records_;
  std::vector<bool> numeric_;
  std::vector<bool> empty_;
  bool has_text_above_ = false;
};

}  // namespace

Plan plan_reading(std::string_view text, const std::string& source, const Layout& layout,
                  const WarningHandler& warn) {
  Head head = best_head(text, source, layout);
  if (head.records.empty() && head.comments.empty()) {
    // A fault in the first lines leaves no records either.
    constexpr size_t kFirstLines = 1000;
    Records records(source, text, head.separator);
    records.skip_to(layout.skip.value_or(0) + 1);
    while (records.next() && records.line() <= kFirstLines) continue;
    throw InputError(source + ": the file is empty.");
  }
  return Planner(std::move(head), source, layout).plan(warn);
}

}  // namespace growmlp::reading
