#include "resident_rows.hpp"

#include <algorithm>
#include <vector>

#include "base/tile_reader.hpp"

namespace growmlp::cuda {
namespace {

constexpr size_t kLongestChunk = 1024;
constexpr size_t kWarp = 32;
constexpr size_t kUploadBytes = size_t{16} << 20U;

/// Chunks of equal length, in whole warps, with as little padding as that allows.
size_t chunk_length(size_t rows) {
  const size_t counted = std::max<size_t>(rows, 1);
  return divide_up(divide_up(counted, divide_up(counted, kLongestChunk)), kWarp) * kWarp;
}

}  // namespace

ResidentRows::ResidentRows(const Stream& stream, const RowSource& source)
    : chunk_rows_(chunk_length(source.rows())),
      padded_rows_(divide_up(std::max<size_t>(source.rows(), 1), chunk_rows_) * chunk_rows_),
      columns_(source.inputs() + source.targets() + 2) {
  double* values = values_.reserve(columns_ * padded_rows_);
  auto* parts = parts_.reserve<std::uint8_t>(padded_rows_);
  stream.zero(values, columns_ * padded_rows_);
  stream.zero(parts, padded_rows_);
  const size_t step = std::clamp<size_t>(kUploadBytes / sizeof(double) / columns_, 1, padded_rows_);
  TileReader reader(source, step);
  const std::vector<double> ones(step, 1.0);
  for (size_t first = 0; first < source.rows(); first += step) {
    const size_t count = reader.read(first);
    for (size_t c = 0; c < columns_; ++c) {
      stream.upload(values + c * padded_rows_ + first, c == 0 ? ones.data() : reader.column(c - 1),
                    count);
    }
    stream.upload(parts + first, reader.parts(), count);
    stream.wait();
  }
}

void ResidentRows::select(size_t first, size_t count, Batch& batch) const {
  batch.rows = count;
  batch.chunk_rows = chunk_rows_;
  batch.data = {values_.data() + first, columns_, padded_rows_, 0};
  batch.parts = parts_.data<std::uint8_t>() + first;
}

}  // namespace growmlp::cuda
