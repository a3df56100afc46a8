// Validation for rows that come in runs, such as recordings that follow each other in one file.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Whether the inputs hardly move but for a few jumps, or the target stays the same for many rows.
bool comes_in_runs(const Schema& schema, const Table& table);
bool has_a_class_in_one_run(const Schema& schema, const Table& table);

/// Each row's block, of at most so many. Blocks are stretches of the table that end where runs end.
/// A class that would lie mostly in one block is cut into stretches of its own.
std::vector<size_t> deal_into_blocks(const Schema& schema, const Table& table, size_t blocks);

}  // namespace growmlp
