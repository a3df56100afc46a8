#include "features/labels.hpp"

#include <fmt/format.h>

#include <set>

#include "support/text.hpp"

namespace growmlp {
namespace {

constexpr auto kTrue = std::to_array<std::string_view>(
    {"true", "t", "yes", "y", "on", "wahr", "vrai", "verdadero", "vero", "waar"});
constexpr auto kFalse = std::to_array<std::string_view>(
    {"false", "f", "no", "n", "off", "falsch", "faux", "falso", "onwaar"});

/// Gives a key's label, unless several have that key.
template <class Key>
class UniqueKeys {
 public:
  void add(const Key& key, size_t label) {
    if (!labels_.emplace(key, label).second) labels_[key] = LabelIndex::kUnknown;
  }
  size_t operator()(const Key& key) const {
    const auto found = labels_.find(key);
    return found == labels_.end() ? LabelIndex::kUnknown : found->second;
  }
  const std::unordered_map<Key, size_t>& all() const { return labels_; }

 private:
  std::unordered_map<Key, size_t> labels_;
};

/// A number that has passed through float32 is the same label, on either side.
size_t value_in(const std::unordered_map<double, size_t>& labels, double number) {
  if (const auto found = labels.find(number); found != labels.end()) return found->second;
  // Whole numbers are codes, which must not match their neighbours.
  const auto found =
      number == std::round(number) ? labels.end() : labels.find(static_cast<float>(number));
  return found == labels.end() ? LabelIndex::kUnknown : found->second;
}

/// The labels, by each key that may find them.
struct LabelKeys {
  UniqueKeys<std::string> typed;
  UniqueKeys<std::string> normal;
  UniqueKeys<std::string> folded;
  /// Truth values count as 1 and 0.
  UniqueKeys<double> values;
  bool has_words = false;
  bool are_truths = true;

  explicit LabelKeys(std::span<const std::string> labels) {
    for (const std::string& label : labels)
      are_truths = are_truths && (truth_value(label) || label == "0" || label == "1");
    for (size_t index = 0; index < labels.size(); ++index) {
      typed.add(labels[index], index);
      normal.add(normal_form(labels[index]), index);
      folded.add(case_folded(labels[index]), index);
      const auto value = parse_number(labels[index], {});
      has_words = has_words || (!value && !labels[index].empty());
      if (value || are_truths)
        values.add(value ? *value : truth_value(labels[index]) == true ? 1 : 0, index);
    }
    UniqueKeys<double> narrowed;
    for (const auto& [value, index] : values.all()) {
      if (value != std::round(value) && !values.all().contains(static_cast<float>(value)))
        narrowed.add(static_cast<float>(value), index);
    }
    for (const auto& [value, index] : narrowed.all()) values.add(value, index);
  }

  size_t find(const Text& text) const {
    if (const size_t own = typed(text.typed); own != LabelIndex::kUnknown) return own;
    // Among words, 5A is not 5.
    if (text.kind == Text::Kind::number && (text.unit.empty() || !has_words))
      return value_in(values.all(), text.number);
    if (text.kind == Text::Kind::missing || (text.kind == Text::Kind::dash && !has_words))
      return LabelIndex::kMissing;
    const size_t alike = std::min(normal(normal_form(text.typed)), folded(case_folded(text.typed)));
    const auto truth = are_truths ? truth_value(text.typed) : std::nullopt;
    return alike == LabelIndex::kUnknown && truth ? values(*truth ? 1 : 0) : alike;
  }
};

std::string without_case_or_spaces(std::string_view text) {
  std::string plain = case_folded(text);
  std::erase_if(plain, [](unsigned char byte) { return byte <= ' '; });
  return plain;
}

}  // namespace

std::optional<bool> truth_value(std::string_view text) {
  const std::string lower = ascii_lower(text);
  if (std::ranges::count(kTrue, lower) > 0) return true;
  return std::ranges::count(kFalse, lower) > 0 ? std::optional(false) : std::nullopt;
}

LabelIndex::LabelIndex(std::span<const std::string> labels, const Column& column) {
  const LabelKeys keys(labels);
  by_plain_value_ = keys.values.all();
  for (auto& [value, index] : by_plain_value_) {
    if (const size_t own = keys.typed(fmt::format("{}", value)); own != kUnknown) index = own;
  }
  for (size_t i = 0; column.texts && i < column.texts->size(); ++i)
    by_text_.push_back(keys.find((*column.texts)[i]));
}

size_t LabelIndex::operator()(Cell cell) const {
  if (cell.is_text()) return by_text_[cell.text_index()];
  if (std::isnan(cell.number())) return kMissing;
  return value_in(by_plain_value_, cell.number());
}

Tallies joined_spellings(const Tallies& tallies) {
  std::array<std::set<std::string>, 2> words;
  bool are_truths = true;
  for (const auto& [text, tally] : tallies) {
    const auto truth = truth_value(text);
    are_truths = are_truths && truth;
    if (truth) words.at(*truth ? 1 : 0).insert(ascii_lower(text));
  }
  // T, N and Y may be codes. Truth values written in several ways have both sides of each.
  are_truths = are_truths && words[0].size() == words[1].size();
  Tallies joined;
  std::map<std::string, std::pair<size_t, size_t>> place_and_most;
  for (const auto& [text, tally] : tallies) {
    const std::string key =
        are_truths ? std::string(truth_value(text) == true ? "1" : "0") : normal_form(text);
    auto& [place, most] = place_and_most.try_emplace(key, joined.size(), 0).first->second;
    if (place == joined.size()) joined.emplace_back(text, Tally{0, tally.first_row});
    joined[place].second.rows += tally.rows;
    if (tally.rows > most) std::tie(joined[place].first, most) = std::tie(text, tally.rows);
  }
  return joined;
}

void warn_of_lookalikes(const Table& table, size_t column, const Tallies& tallies,
                        const WarningHandler& warn) {
  std::map<std::string, const Tallies::value_type*> seen;
  for (const auto& entry : tallies) {
    const auto number = parse_number(entry.first);
    const auto* twin =
        seen.emplace(without_case_or_spaces(number ? fmt::format("{}", *number) : entry.first),
                     &entry)
            .first->second;
    if (twin == &entry || !warn) continue;
    const auto* rarer = twin->second.rows < entry.second.rows ? twin : &entry;
    warn(fmt::format("{}: {} and {} are written differently, so they are kept apart.",
                     table.place(column, rarer->second.first_row), quote(twin->first),
                     quote(entry.first)));
    return;
  }
}

}  // namespace growmlp
