#include "features/inputs.hpp"

#include <fmt/format.h>

#include "features/labels.hpp"
#include "features/suspects.hpp"
#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/notation.hpp"

namespace growmlp {
namespace {

/// Words may have this many different numbers among them, as in "1", "2" and "more".
constexpr size_t kFewNumbers = 10;

constexpr size_t kMostMarks = 3;
constexpr size_t kTellingTexts = 1000;

bool are_whole(const Tallies& numbers) {
  return std::ranges::all_of(
      numbers, [](const auto& each) { return std::ranges::all_of(each.first, is_digit); });
}

/// Whether the words are names, such as those of models, some of which happen to be numbers.
bool are_names(const Tallies& words, const Tallies& numbers, const ColumnStatistics& statistics) {
  const size_t names = std::ranges::count_if(words, [](const auto& each) {
    const std::string& word = each.first;
    return (is_letter(word[0]) || static_cast<unsigned char>(word[0]) >= 0x80) &&
           loose_kind(split_affixes(word).number) != Text::Kind::number;
  });
  if (2 * names <= words.size()) return false;
  if (statistics.words > statistics.numbers &&
      (names > kFewNumbers || (names >= numbers.size() / 2 && are_whole(numbers))))
    return true;
  return names > kFewNumbers && 4 * statistics.words >= statistics.numbers && are_whole(numbers);
}

/// A few texts with no digit, such as M or "no data". A mistake has digits, or is one long word.
bool are_marks(const Tallies& words, const ColumnStatistics& statistics) {
  constexpr size_t kLongestLoneMark = 3;
  return words.size() <= kMostMarks && std::ranges::all_of(words, [&](const auto& each) {
           const auto& [text, tally] = each;
           return std::ranges::none_of(text, is_digit) && text.find(',') == std::string::npos &&
                  (statistics.words > 1 || text.size() <= kLongestLoneMark);
         });
}

bool is_na(std::string_view text) { return ascii_lower(text) == "na"; }

/// Whether a text column is useless for predicting new rows.
bool is_identifier(const Tallies& levels, const Table& table, size_t column, size_t most_levels) {
  size_t rows = 0;
  for (const auto& [text, tally] : levels) rows += is_na(text) ? 0 : tally.rows;
  size_t distinct = levels.size();
  if (distinct > most_levels) {
    // The tally stopped early.
    const Texts& texts = *table.cells().column(column).texts;
    rows = table.rows();
    distinct = texts.overflowed() ? rows : texts.size();
  }
  return (distinct == rows && rows > 3) || (distinct > 10 && 2 * distinct > rows);
}

/// An even split then gives -1 and 1, and a rare level is not blown up.
Variable indicator(const std::string& name, Variable::Kind kind, size_t count, const Table& table) {
  return {.name = name,
          .offset = static_cast<double>(count) / static_cast<double>(table.rows()),
          .spread = 0.5,
          .kind = kind};
}

void leave_out(const Table& table, size_t column, std::string_view reason,
               const WarningHandler& warn) {
  if (warn) {
    warn(fmt::format("{}: column {} is left out, since it {}.", table.source(),
                     quote(table.name(column)), reason));
  }
}

/// An input for each level costs rows x levels, and overfits unless each has many rows.
bool has_many(size_t levels, size_t rows) {
  constexpr size_t kAlwaysFew = 16;
  constexpr size_t kAlwaysMany = 64;
  constexpr size_t kAmpleRowsPerLevel = 200;
  return levels > std::clamp(rows / kAmpleRowsPerLevel, kAlwaysFew, kAlwaysMany);
}

std::vector<Variable> level_variables(const Table& table, const std::string& name,
                                      const Tallies& levels, bool looks_up) {
  size_t missing = table.rows();
  for (const auto& [text, tally] : levels) missing -= tally.rows;
  if (looks_up && has_many(levels.size(), table.rows())) {
    LevelTable unlearned{{}, {{}}};
    for (const auto& [text, tally] : levels) unlearned.levels.push_back(text);
    if (missing > 0) unlearned.levels.emplace_back();
    return {{.name = name,
             .kind = Variable::Kind::looked_up,
             .table = std::make_shared<const LevelTable>(std::move(unlearned))}};
  }
  std::vector<Variable> variables;
  for (const auto& [text, tally] : levels) {
    if (levels.size() == 2 && !variables.empty()) {
      variables[0].other_level = text;
    } else {
      variables.emplace_back(indicator(name, Variable::Kind::level, tally.rows, table)).level =
          text;
    }
  }
  if (missing > 0 && !levels.empty())
    variables.push_back(indicator(name, Variable::Kind::missing, missing, table));
  return variables;
}

std::vector<Variable> category(const Table& table, size_t column, bool as_typed, bool kept,
                               bool looks_up, const WarningHandler& warn) {
  const std::string& name = table.name(column);
  const size_t most_levels = looks_up ? kMostLevels : kMostIndicators;
  // Where empty cells stand for missing values, NA may mean something else, such as Namibia.
  bool has_empty = false;
  Tallies levels =
      tally_texts(table, column, most_levels, [&](Text::Kind kind, const std::string& text) {
        has_empty = has_empty || text.empty();
        return as_typed ? !text.empty() : kind != Text::Kind::missing || is_na(text);
      });
  if (!as_typed && !has_empty)
    std::erase_if(levels, [](const auto& level) { return is_na(level.first); });
  if (!as_typed && !kept && is_identifier(levels, table, column, most_levels)) {
    leave_out(table, column,
              fmt::format("looks like an identifier: most of its cells differ, such as {}. "
                          "--keep would keep it",
                          quote(levels[0].first)),
              warn);
    return {};
  }
  const auto& texts = table.cells().column(column).texts;
  if (levels.size() > most_levels || (texts && texts->overflowed())) {
    throw InputError(fmt::format(
        "{}, column {}: it has over {} levels. Merge some, or leave it out with --ignore.{}",
        table.source(), quote(name), most_levels,
        looks_up ? "" : " The default fit takes more, unless it is given a teacher."));
  }
  levels = joined_spellings(levels);
  warn_of_lookalikes(table, column, levels, warn);
  return level_variables(table, name, levels, looks_up);
}

}  // namespace

bool is_among(const Table& table, size_t column, std::span<const std::string> names) {
  return std::ranges::count(names, column,
                            [&](const std::string& name) { return table.find(name); }) > 0;
}

bool is_category(const Table& table, size_t column, const Roles& roles) {
  return is_among(table, column, roles.categories) ||
         table.cells().column(column).declared == Column::Declared::category;
}

void refuse_stray_words(const Table& table, size_t column, const ColumnStatistics& statistics) {
  const Column& own = table.cells().column(column);
  const bool may_be_labels = own.declared != Column::Declared::numbers;
  if (statistics.words == 0 || (statistics.numbers == 0 && may_be_labels)) return;
  const auto tally = [&](Text::Kind wanted, size_t most) {
    return tally_texts(table, column, most,
                       [&](Text::Kind kind, const std::string&) { return kind == wanted; });
  };
  const Tallies numbers = tally(Text::Kind::number, kTellingTexts);
  const Tallies words = tally(Text::Kind::word, kTellingTexts);
  const bool few_numbers = numbers.size() <= kFewNumbers;
  // As "4 doors" is, where the first rows did not show that "van" comes too.
  const bool like_words = !own.texts->unit().empty() && !is_amounts_sign(own.texts->unit());
  if (may_be_labels && (((statistics.words > statistics.numbers || like_words) && few_numbers) ||
                        are_names(words, numbers, statistics)))
    return;
  try {
    table.cells().refuse_as_number(column, statistics.first_word);
  } catch (const InputError& error) {
    std::string message = error.what();
    if (are_marks(words, statistics)) {
      std::string marks;
      for (const auto& [text, count] : words) marks += (marks.empty() ? "" : ",") + text;
      const bool is_one_word =
          std::ranges::all_of(marks, [](char byte) { return is_letter(byte) || byte == ','; });
      message += fmt::format(" If it marks a missing value, give --missing={}.",
                             is_one_word ? marks : quote(marks));
    }
    if (may_be_labels && (few_numbers || (are_whole(numbers) && words.size() > kMostMarks))) {
      message += fmt::format(" If the column holds labels, give --categories {}.",
                             quote(table.name(column)));
    }
    throw InputError(message);
  }
}

std::vector<Variable> infer_inputs(const Table& table, std::span<const size_t> columns,
                                   const Roles& roles, bool looks_up_levels,
                                   const WarningHandler& warn) {
  const std::vector<ColumnStatistics> all_statistics = column_statistics(table, columns);
  std::vector<std::vector<Variable>> each(columns.size());
  std::vector<size_t> numeric;
  std::vector<ColumnStatistics> numeric_statistics;
  for (size_t c = 0; c < columns.size(); ++c) {
    const bool as_typed = is_category(table, columns[c], roles);
    if (!as_typed && all_statistics[c].missing > 0)
      warn_of_spreadsheet_errors(table, columns[c], warn);
    const bool is_text = table.cells().column(columns[c]).declared == Column::Declared::text;
    if (as_typed || all_statistics[c].words > 0 || (is_text && all_statistics[c].numbers > 0)) {
      if (!as_typed && !is_text) refuse_stray_words(table, columns[c], all_statistics[c]);
      each[c] = category(table, columns[c], as_typed, is_among(table, columns[c], roles.kept),
                         looks_up_levels, warn);
    } else if (all_statistics[c].numbers == 0) {
      leave_out(table, columns[c], "has no values", warn);
    } else {
      numeric.push_back(columns[c]);
      numeric_statistics.push_back(all_statistics[c]);
    }
  }
  const std::vector<Moments> moments = measure_columns(table, numeric, numeric_statistics);
  std::vector<Variable> inputs;
  for (size_t c = 0, k = 0; c < columns.size(); ++c) {
    inputs.insert(inputs.end(), each[c].begin(), each[c].end());
    if (k == numeric.size() || numeric[k] != columns[c]) continue;
    const std::string& name = table.name(columns[c]);
    const ColumnStatistics& statistics = all_statistics[c];
    warn_of_serial_dates(table, columns[c], statistics, warn);
    inputs.push_back({.name = name,
                      .offset = moments[k].mean,
                      .spread = moments[k].deviation,
                      .range = {{statistics.least, statistics.most}}});
    if (statistics.missing > 0)
      inputs.push_back(indicator(name, Variable::Kind::missing, statistics.missing, table));
    ++k;
  }
  return inputs;
}

}  // namespace growmlp
