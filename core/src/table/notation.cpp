#include "table/notation.hpp"

#include "support/amounts.hpp"

namespace growmlp {

bool NotationEvidence::add(std::string_view cell) {
  const auto by_point = parse_amount(cell, {'.', true});
  const auto by_comma = parse_amount(cell, {',', true});
  point += by_point && !by_comma ? 1 : 0;
  comma += by_comma && !by_point ? 1 : 0;
  return by_point && by_comma && by_point->value != by_comma->value;
}

std::optional<char> NotationEvidence::verdict() const {
  if (point + comma == 0) return std::nullopt;
  return comma > point ? ',' : '.';
}

std::string_view without_affixes(std::string_view cell, const Affixes& affixes) {
  if (affixes.stamped) cell = without_stamp(cell);
  if (!affixes.surround_numbers()) return cell;
  const auto [label, number, unit] = split_affixes(cell);
  const Text::Kind kind = loose_kind(number);
  const bool fits =
      kind == Text::Kind::number ? unit.empty() == affixes.unit.empty() : kind != Text::Kind::word;
  return label == affixes.label && fits ? number : cell;
}

CellForm form_of(std::span<const std::string> cells) {
  cells = cells.first(std::min(cells.size(), kTellingCells));
  Affixes affixes = find_affixes(std::vector<std::string_view>(cells.begin(), cells.end()));
  NotationEvidence evidence;
  for (const std::string& cell : cells) evidence.add(without_affixes(cell, affixes));
  return {{evidence.verdict().value_or('.'), evidence.verdict().has_value()}, std::move(affixes)};
}

Text::Kind loose_kind(std::string_view cell) {
  const Text::Kind kind = read_text(cell, {'.', true}).kind;
  return kind == Text::Kind::word && parse_amount(cell, {',', true}) ? Text::Kind::number : kind;
}

}  // namespace growmlp
