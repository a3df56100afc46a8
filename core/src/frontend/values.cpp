#include "frontend/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "growmlp/error.hpp"
#include "support/text.hpp"

namespace growmlp {

std::uint64_t Typed::count() const {
  if (const auto value = parse_count<std::uint64_t>(text)) return *value;
  throw InputError(fmt::format("{}: {} is not a whole number of zero or more.", flag, text));
}

double Typed::number() const {
  if (const std::optional<double> value = parse_number(text)) return *value;
  throw InputError(fmt::format("{}: {} is not a finite number.", flag, text));
}

size_t Typed::size() const {
  const double unit = text.ends_with('G') ? 1e9 : text.ends_with('M') ? 1e6 : 0;
  const double bytes = unit * parse_number(text.substr(0, text.size() - 1)).value_or(0);
  if (bytes >= 1 && bytes <= 1e18) return static_cast<size_t>(bytes);
  throw InputError(fmt::format("{}: {} is not a size such as 300M or 2G.", flag, text));
}

size_t Typed::index_in(const Names& names) const {
  const auto found = std::ranges::find(names, text);
  if (found != names.end()) return found - names.begin();
  throw InputError(fmt::format("{}: {} is not one of {}.", flag, text, fmt::join(names, ", ")));
}

std::string alternatives(const Names& names) { return fmt::format("{}", fmt::join(names, "|")); }

}  // namespace growmlp
