#include "validation/windows.hpp"

#include <algorithm>

#include "table/cells.hpp"

namespace growmlp {
namespace {

constexpr size_t kEnoughRuns = 250'000;
/// A window of a sorted table must still have many runs.
constexpr size_t kFewestRunsInWindow = 2000;

}  // namespace

Windows::Windows(Table table, std::vector<bool> left_out, size_t rows, Random random)
    : table_(std::move(table)),
      left_out_(std::move(left_out)),
      rows_(rows),
      run_length_(
          std::max<size_t>(1, std::min(table_.rows() / kEnoughRuns, rows / kFewestRunsInWindow))),
      random_(random) {
  for (size_t row = 0; row < table_.rows(); row += run_length_) run_starts_.push_back(row);
  next_run_ = run_starts_.size();
}

Table Windows::next() {
  Runs stored;
  const auto add = [&](size_t first, size_t count) {
    for (size_t row = first; row < first + count; ++row) {
      if (row >= left_out_.size() || !left_out_[row]) stored.append(row);
    }
  };
  while (stored.size() < rows_) {
    if (next_run_ == run_starts_.size()) {
      random_.shuffle(std::span(run_starts_));
      next_run_ = 0;
    }
    const size_t start = run_starts_[next_run_++];
    table_.cells().stored_rows().for_each(start, std::min(run_length_, table_.rows() - start), add);
  }
  return table_.cells().with_rows(std::move(stored));
}

}  // namespace growmlp
