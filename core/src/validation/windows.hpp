#pragma once

#include "growmlp/random.hpp"
#include "growmlp/table.hpp"

namespace growmlp {

/// Passes over a table that is too large to hold, in windows of rows from all through it.
/// Neighbours stay together in short runs, which keeps the order small and a mapped file quick to
/// read.
class Windows {
 public:
  /// Leaves out the stored rows that are marked.
  Windows(Table table, std::vector<bool> left_out, size_t rows, Random random);

  /// About how many each has.
  size_t rows() const { return rows_; }
  Table next();

 private:
  Table table_;
  std::vector<bool> left_out_;
  size_t rows_;
  size_t run_length_;
  Random random_;
  std::vector<size_t> run_starts_;
  size_t next_run_;
};

}  // namespace growmlp
