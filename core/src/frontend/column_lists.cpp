#include "frontend/column_lists.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>
#include <utility>

#include "table/cells.hpp"

namespace growmlp {
namespace {

/// Joins the longest runs of pieces that name a column.
std::vector<std::string> rejoined(std::span<const std::string> pieces, const Table& table) {
  constexpr size_t kMostPieces = 16;
  const auto joined = [&](size_t count) {
    return fmt::format("{}", fmt::join(pieces.first(count), ","));
  };
  std::vector<std::string> names;
  for (size_t count = 0; !pieces.empty(); pieces = pieces.subspan(count)) {
    for (count = std::min(pieces.size(), kMostPieces);
         count > 1 && !table.cells().position(joined(count));)
      --count;
    if (!joined(count).empty()) names.push_back(joined(count));
  }
  return names;
}

}  // namespace

std::vector<std::string> split_lists(std::span<const std::string> lists) {
  std::vector<std::string> pieces;
  for (const std::string& list : lists) {
    std::istringstream text(list + ',');
    for (std::string piece; std::getline(text, piece, ',');) pieces.push_back(piece);
  }
  return pieces;
}

void resolve_column_lists(FitOptions& options, const Table& table) {
  Roles& roles = options.roles;
  for (auto* lists : {&roles.targets, &roles.ignored, &roles.categories, &roles.kept}) {
    for (const std::string& list : std::exchange(*lists, {}))
      std::ranges::move(rejoined(split_lists({&list, 1}), table), std::back_inserter(*lists));
  }
  if (auto* automatic = std::get_if<AutomaticMethod>(&options.method)) {
    for (auto* pieces : {&automatic->increasing, &automatic->decreasing})
      *pieces = rejoined(*pieces, table);
  }
}

}  // namespace growmlp
