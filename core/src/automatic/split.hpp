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

/// `schema` may have fewer inputs than the job's.
Split split_rows(const AutomaticMethod& method, const Job& job, const Schema& schema);

MemoryRows final_rows(const Split& split);

}  // namespace growmlp::automatic
