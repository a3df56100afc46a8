#pragma once

#include <algorithm>

#include "batch.hpp"
#include "engine/contract.hpp"
#include "growmlp/rows.hpp"

namespace growmlp::cuda {

/// A source's rows as columns padded to whole chunks. They stay on the device if they fit in half
/// of its free memory. Otherwise they pass through two slots, one filling while the other is used.
template <class Real>
class DeviceRows {
 public:
  /// The host's `threads` read the source. Resident rows are not there until `upload_all`.
  DeviceRows(const RowSource& source, size_t threads);
  void upload_all();
  /// The parts that have an uploaded row of some weight.
  std::uint32_t present_parts() const { return present_parts_; }

  bool resident() const { return slot_rows_ == padded_rows_; }
  size_t padded_rows() const { return padded_rows_; }
  /// The longest tile.
  size_t slot_rows() const { return slot_rows_; }
  /// Sums over rows are taken chunk by chunk, so that a few members still fill the device.
  size_t chunk_rows() const { return chunk_rows_; }

  /// Points the batch at a whole slot, which if the rows are resident is all of them.
  void select_slot(Batch<Real>& batch) const { select(0, slot_rows_, batch); }

  /// Points the batch at each tile in turn, and calls body(its first row), which works in `work`.
  template <class Body>
  void for_each_tile(const Queue& work, size_t tile_rows, Batch<Real>& batch, const Body& body) {
    for (size_t first = 0, tile = 0; first < padded_rows_; first += tile_rows, ++tile) {
      const size_t count = std::min(tile_rows, padded_rows_ - first);
      const size_t place = resident() ? first : tile % 2 * slot_rows_;
      if (!resident()) {
        // An earlier pass may still be using either slot.
        if (tile == 0) work.wait();
        // This is read and copied while the device works on the tile before, in the other slot.
        upload(first, count, place);
        work.wait();
      }
      select(place, count, batch);
      body(first);
    }
  }

 private:
  void select(size_t place, size_t count, Batch<Real>& batch) const;
  /// Returns once `count` rows from `first` on are on the device, at `place`.
  void upload(size_t first, size_t count, size_t place);
  void stage(size_t first, size_t count, Real* values, std::uint8_t* parts) const;
  size_t stride() const { return resident() ? padded_rows_ : 2 * slot_rows_; }

  const RowSource& source_;
  size_t threads_;
  size_t chunk_rows_;
  size_t padded_rows_;
  size_t columns_;
  size_t slot_rows_;
  Queue copies_;
  Buffer values_;
  Buffer parts_;
  std::uint32_t present_parts_ = 0;
  /// Not pinned: that is slow, and encoding rows takes longer than copying them.
  std::vector<Real> staged_values_;
  std::vector<std::uint8_t> staged_parts_;
};

}  // namespace growmlp::cuda
