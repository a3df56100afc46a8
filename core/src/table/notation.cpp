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

Text::Kind loose_kind(std::string_view cell) {
  const Text::Kind kind = read_text(cell, {'.', true}).kind;
  return kind == Text::Kind::word && parse_amount(cell, {',', true}) ? Text::Kind::number : kind;
}

}  // namespace growmlp
