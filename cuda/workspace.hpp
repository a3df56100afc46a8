#pragma once

#include <array>

#include "batch.hpp"

namespace growmlp::cuda {

/// The device's scratch buffers. Those before kRecords hold columns, as long as a tile.
enum Slot : std::uint8_t {
  kStates,
  kDeltas,
  kGathered,
  kRowLosses,
  kRecords,
  kNarrowWeights,
  kResults,
  kCandidates,
  kSums,
  kSystem,
  kSolverPointers,
  kRanking,
  kPartials,
  kPartialPointers,
  kSlots,
};

/// What an operation needs for each member, in 8-byte numbers: per row for the column slots, per
/// chunk of rows from kPartials on, and in all for the rest.
using Needs = std::array<size_t, kSlots>;

/// How many members, and how many rows, are worked on at a time.
struct Plan {
  size_t members;
  size_t rows;
};

class Workspace {
 public:
  /// Frees everything, and takes a new budget from the memory that is then free.
  void reset();

  /// Chooses the largest pieces that fit the budget, and makes room for them.
  Plan prepare(const Needs& needs, size_t members, size_t rows, size_t chunk_rows);

  template <class T = double>
  T* data(Slot slot) const {
    return buffers_[slot].template data<T>();
  }
  template <class Real = double>
  LinesOf<Real> columns(Slot slot) const {
    return {data<Real>(slot), needs_[slot], plan_.rows, needs_[slot] * plan_.rows};
  }
  /// `count` lines of `length` numbers for each member.
  template <class Real = double>
  LinesOf<Real> matrix(Slot slot, size_t count, size_t length) const {
    return {data<Real>(slot), count, length, needs_[slot]};
  }

 private:
  size_t budget_ = 0;
  Needs needs_{};
  Plan plan_{};
  std::array<Buffer, kSlots> buffers_;
};

/// What every step of an operation works with.
template <class Real>
struct Context {
  const Stream& stream;
  const Workspace& workspace;
  Batch<Real> batch;
};

}  // namespace growmlp::cuda
