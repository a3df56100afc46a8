#pragma once

#include "growmlp/rows.hpp"

namespace growmlp {

/// A base for sources that change another's rows as they are read. That one must outlive it.
class RowView : public RowSource {
 public:
  explicit RowView(const RowSource& source) : source_(source) {}

  size_t rows() const override { return source_.rows(); }
  size_t inputs() const override { return source_.inputs(); }
  size_t targets() const override { return source_.targets(); }

 protected:
  const RowSource& source() const { return source_; }

 private:
  const RowSource& source_;
};

/// The rows of a source from `first` up to `end`.
class RowRange final : public RowView {
 public:
  RowRange(const RowSource& source, size_t first, size_t end)
      : RowView(source), first_(first), end_(end) {}

  size_t rows() const override { return end_ - first_; }
  void read(size_t first, size_t count, const RowTile& tile) const override {
    source().read(first_ + first, count, tile);
  }

 private:
  size_t first_;
  size_t end_;
};

/// The same buffers, from a later row on.
inline RowTile from_row(const RowTile& tile, size_t row) {
  return {tile.stride, tile.inputs + row, tile.targets + row, tile.weights + row, tile.parts + row};
}

}  // namespace growmlp
