#include "resident_rows.hpp"

#include <algorithm>
#include <vector>

#include "base/tile_reader.hpp"

namespace growmlp::cuda {
namespace {

/// A float32 sum over more rows would be too inexact for the least mixed ridge.
template <class Real>
constexpr size_t kLongestChunk = sizeof(Real) == sizeof(float) ? 256 : 1024;
constexpr size_t kWarp = 32;
constexpr size_t kUploadBytes = size_t{16} << 20U;

/// Chunks of equal length, in whole warps, with as little padding as that allows.
size_t chunk_length(size_t rows, size_t longest) {
  const size_t counted = std::max<size_t>(rows, 1);
  return divide_up(divide_up(counted, divide_up(counted, longest)), kWarp) * kWarp;
}

}  // namespace

template <class Real>
ResidentRows<Real>::ResidentRows(const Stream& stream, const RowSource& source)
    : chunk_rows_(chunk_length(source.rows(), kLongestChunk<Real>)),
      padded_rows_(divide_up(std::max<size_t>(source.rows(), 1), chunk_rows_) * chunk_rows_),
      columns_(source.inputs() + source.targets() + 2) {
  Real* values = values_.reserve<Real>(columns_ * padded_rows_);
  auto* parts = parts_.reserve<std::uint8_t>(padded_rows_);
  stream.zero(values, columns_ * padded_rows_);
  stream.zero(parts, padded_rows_);
  const size_t step = std::clamp<size_t>(kUploadBytes / sizeof(double) / columns_, 1, padded_rows_);
  TileReader reader(source, step);
  std::vector<Real> staged(columns_ * step, 1);
  for (size_t first = 0; first < source.rows(); first += step) {
    const size_t count = reader.read(first);
    for (size_t c = 0; c < columns_; ++c) {
      if (c > 0) std::copy_n(reader.column(c - 1), count, &staged[c * step]);
      stream.upload(values + c * padded_rows_ + first, &staged[c * step], count);
    }
    stream.upload(parts + first, reader.parts(), count);
    stream.wait();
  }
}

template <class Real>
void ResidentRows<Real>::select(size_t first, size_t count, Batch<Real>& batch) const {
  batch.rows = count;
  batch.chunk_rows = chunk_rows_;
  batch.data = {values_.data<Real>() + first, columns_, padded_rows_, 0};
  batch.parts = parts_.data<std::uint8_t>() + first;
}

template class ResidentRows<double>;
template class ResidentRows<float>;

}  // namespace growmlp::cuda
