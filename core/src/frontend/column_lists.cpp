#include "frontend/column_lists.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>
#include <utility>

#include "table/cells.hpp"

#include "support/text.hpp"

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

/// Rejoins the pieces of a list of columns, and moves each TARGET=COL to its target.
void deal_to_targets(std::vector<std::string>& pieces,
                     std::vector<std::string> TargetKnowledge::*list, AutomaticMethod& method,
                     const Table& table) {
  for (std::string& name : rejoined(std::exchange(pieces, {}), table)) {
    const size_t equals = name.find('=');
    if (equals == std::string::npos || table.cells().position(name)) {
      pieces.push_back(std::move(name));
    } else {
      (method.by_target[name.substr(0, equals)].*list).push_back(name.substr(equals + 1));
    }
  }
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

bool may_need_numbers(const FitOptions& options, const std::string& column) {
  for (const auto* lists : {&options.roles.ignored, &options.roles.categories}) {
    if (std::ranges::count(*lists, column) + std::ranges::count(split_lists(*lists), column) > 0)
      return false;
  }
  const auto* automatic = std::get_if<AutomaticMethod>(&options.method);
  return (automatic == nullptr || automatic->groups != column) &&
         (!options.window || options.window->recording != column);
}

bool needs_numbers(const Schema& schema, const std::string& column) {
  const auto is_it = [&](const Variable& variable) {
    return variable.kind == Variable::Kind::number &&
           case_folded(variable.name) == case_folded(column);
  };
  if (schema.windowing && std::ranges::count(needed_columns(schema), column) > 0) return true;
  return std::ranges::any_of(schema.inputs, is_it) ||
         (schema.task == Task::regress && std::ranges::any_of(schema.targets, is_it));
}

void resolve_column_lists(FitOptions& options, const Table& table) {
  Roles& roles = options.roles;
  for (auto* lists : {&roles.targets, &roles.ignored, &roles.categories, &roles.kept}) {
    for (const std::string& list : std::exchange(*lists, {}))
      std::ranges::move(rejoined(split_lists({&list, 1}), table), std::back_inserter(*lists));
  }
  if (auto* automatic = std::get_if<AutomaticMethod>(&options.method)) {
    deal_to_targets(automatic->increasing, &TargetKnowledge::increasing, *automatic, table);
    deal_to_targets(automatic->decreasing, &TargetKnowledge::decreasing, *automatic, table);
  }
}

}  // namespace growmlp
