// How threads divide a batch, and the fixed order of the sums that makes the division invisible.
#pragma once

#include <span>
#include <vector>

#include "engine/contract.hpp"
#include "engine/threads.hpp"
#include "tile_worker.hpp"

namespace growmlp::cpu {

/// One thread's scratch memory. The first group holds the member that the thread is in charge of.
/// The second serves the rows that it sums, for that member or for another thread's.
template <class Real>
struct alignas(kAlignment) Seat {
  PackedNetwork<Real> network;
  ScatterSolver solver;
  Aligned<double> totals;
  Aligned<Real> kept_states;
  /// Or the mixing of a CriterionPull.
  Aligned<Real> candidates;

  TileWorker<Real> worker;
  Aligned<double> partial;

  Seat(const Kernels& kernels, const TileKernels<Real>& tile_kernels)
      : solver(kernels), worker(tile_kernels) {}
};

/// The thread in charge of a member, and whether all threads share the sums over its rows.
template <class Real>
struct Lead {
  Seat<Real>& seat;
  bool shares_rows;
};

template <class Real>
class Team {
 public:
  Team(const RowSource& rows, Reduction* reduction, size_t threads, size_t tile_bytes,
       const Kernels& kernels, const TileKernels<Real>& tile_kernels)
      : tiles_(rows, threads, tile_bytes), reduction_(reduction) {
    for (size_t i = 0; i < threads; ++i) seats_.emplace_back(kernels, tile_kernels);
  }

  const TileStore<Real>& tiles() const { return tiles_; }
  std::span<Seat<Real>> seats() { return seats_; }

  /// Allocates every thread's buffers, so that the loops over rows need not.
  void prepare(const Architecture& shape, size_t longest_sum) {
    for (Seat<Real>& seat : seats_) {
      seat.network.prepare(shape);
      seat.worker.prepare(shape);
      seat.totals.reserve(longest_sum);
      seat.partial.reserve(longest_sum);
    }
  }

  /// Calls body(lead, member). Threads take whole members while there are enough to go round, and
  /// share the rows of those left over.
  template <class Body>
  void for_each_member(size_t count, const Body& body, bool always_share = false) {
    const size_t threads = seats_.size();
    const bool many_rows = chunk_count() >= 2 * threads;
    // A reduction must see the members in the same order in every process.
    const size_t alone =
        always_share || reduction_ != nullptr ? 0 : count - (many_rows ? count % threads : 0);
    parallel_for(threads, alone, [&](size_t member, size_t thread) {
      body(Lead<Real>{seats_[thread], false}, member);
    });
    for (size_t member = alone; member < count; ++member) {
      body(Lead<Real>{seats_[0], true}, member);
    }
  }

  /// Calls add(worker, tile, its index, the worker's next index, sums) for every tile and returns
  /// the `size` sums. Tiles are summed in chunks, and the chunks in order, whoever computes them.
  template <class Add>
  const double* sum_over_rows(const Lead<Real>& lead, size_t size, const Add& add) {
    double* totals = lead.seat.totals.data();
    const auto sum_chunk = [&](Seat<Real>& seat, size_t chunk) {
      double* sums = chunk == 0 ? totals : seat.partial.data();
      std::fill_n(sums, size, 0.0);
      const size_t first = chunk * kChunkTiles;
      const size_t end = std::min(tiles_.size(), first + kChunkTiles);
      const size_t skipped = lead.shares_rows ? (seats_.size() - 1) * kChunkTiles : 0;
      for (size_t index = first; index < end; ++index) {
        add(seat.worker, tiles_.fetch(index, &seat - seats_.data()), index,
            index + 1 < end ? index + 1 : end + skipped, sums);
      }
    };
    const auto add_chunk = [&](const Seat<Real>& seat, size_t chunk) {
      const double* sums = seat.partial.data();
      for (size_t i = 0; i < (chunk == 0 ? 0 : size); ++i) totals[i] += sums[i];
    };
    const size_t chunks = chunk_count();
    if (lead.shares_rows) {
      parallel_for_ordered(
          seats_.size(), chunks,
          [&](size_t chunk, size_t thread) { sum_chunk(seats_[thread], chunk); },
          [&](size_t chunk, size_t thread) { add_chunk(seats_[thread], chunk); });
    } else {
      for (size_t chunk = 0; chunk < chunks; ++chunk) {
        sum_chunk(lead.seat, chunk);
        add_chunk(lead.seat, chunk);
      }
    }
    if (reduction_ != nullptr) reduction_->sum({totals, size});
    return totals;
  }

  /// Calls body(worker, tile, its index) for every tile, in any order.
  template <class Body>
  void for_each_tile(const Body& body) {
    const size_t threads = tiles_.size() > kChunkTiles ? seats_.size() : 1;
    parallel_for(threads, tiles_.size(), [&](size_t index, size_t thread) {
      body(seats_[thread].worker, tiles_.fetch(index, thread), index);
    });
  }

 private:
  static constexpr size_t kChunkTiles = 4;

  size_t chunk_count() const {
    return std::max<size_t>(1, round_up(tiles_.size(), kChunkTiles) / kChunkTiles);
  }

  TileStore<Real> tiles_;
  Reduction* reduction_;
  std::vector<Seat<Real>> seats_;
};

}  // namespace growmlp::cpu
