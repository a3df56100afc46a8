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

/// The same buffers, from a later row on.
inline RowTile from_row(const RowTile& tile, size_t row) {
  return {tile.stride, tile.inputs + row, tile.targets + row, tile.weights + row, tile.parts + row};
}

}  // namespace growmlp
