#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// For each column of numbers that others determine tightly, how they do. About one new row in a
/// hundred breaks any of them.
std::vector<Relation> find_relations(const Schema& schema, const Table& table, size_t threads);

/// Each row's distance from the relation. NaN where a value is missing, or the table lacks a
/// column.
std::vector<double> misses_of(const Relation& relation, const Table& table);

}  // namespace growmlp
