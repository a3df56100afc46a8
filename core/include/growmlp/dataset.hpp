#pragma once

#include <optional>

#include "growmlp/model.hpp"

namespace growmlp {

/// Which columns play which part.
struct Roles {
  /// By default, the last column that is not ignored and does not hold dates.
  std::vector<std::string> targets{};
  std::vector<std::string> ignored{};
  /// By default text means classes, and so do whole numbers that are codes.
  std::optional<Task> task{};
  /// Columns whose every cell that is not empty is a level or class as typed, even a number or NA.
  std::vector<std::string> categories{};
  /// The order of the classes. Any others follow: numbers by value, and then words.
  std::vector<std::string> class_order{};
  /// Further marks of a missing value, in any column.
  std::vector<std::string> missing{};
  /// Columns to take as they are, even if they look like identifiers or hold odd numbers.
  std::vector<std::string> kept{};
  /// For dates whose cells do not show it.
  std::optional<DateOrder> dates{};
  /// The last row is data, even if it looks like totals.
  bool keep_last_row = false;
};

/// Decides the task, the classes and each input's coding, by the rules of docs/input.md.
Schema infer_schema(const Table& table, const Roles& roles, const WarningHandler& warn = {});

/// The table's rows that have a target, in order, as a network sees them.
MemoryRows encode(const Schema& schema, const Table& table);

struct Criterion {
  /// tr(T^-1 B) for classes, or the sum of the targets' R^2.
  double value = 0;
  /// Of the centred inputs. Below `inputs`, the value is that of the directions that remain.
  size_t rank = 0;
  size_t inputs = 0;
};

/// The criterion of the columns as they are, with no ridge, by an orthogonal factorisation.
Criterion table_criterion(const Table& table, const Roles& roles, const WarningHandler& warn = {});

}  // namespace growmlp
