#pragma once

#include "methods/job.hpp"

namespace growmlp::automatic {

/// The weighted rows, and how they are validated. Fold f holds out part f.
struct Split {
  MemoryRows rows;
  /// Each fold's training parts.
  std::vector<std::uint32_t> folds;
  /// The parts that the finished network trains on.
  std::uint32_t final_parts = kAllParts;
};

/// A table of up to this many rows is searched whole, if it fits in the memory budget.
inline constexpr size_t kSmallTable = 50'000;
inline bool is_large(const Job& job) {
  return job.table.rows() > std::min(kSmallTable, job.capacity());
}

/// Gives the rows a mean weight of 1, so that a decay means the same whatever their unit.
Weighting weighting_of(const AutomaticMethod& method, const Schema& schema, const Sample& sample);

/// `schema` may have fewer inputs than the job's. A row is in the same part of every sample.
Split split_rows(const AutomaticMethod& method, const Job& job, const Schema& schema,
                 const Sample& sample);

/// Marks the stored rows of a large table that must not be trained on, for this sample to judge.
std::vector<bool> held_out_rows(const AutomaticMethod& method, const Job& job,
                                const Sample& sample);

MemoryRows final_rows(const Split& split);

}  // namespace growmlp::automatic
