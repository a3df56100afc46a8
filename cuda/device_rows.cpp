#include "device_rows.hpp"

#include <algorithm>

#include "engine/threads.hpp"
#include "engine/tile_reader.hpp"

namespace growmlp::cuda {
namespace {

/// A float32 sum over more rows would be too inexact for the least mixed ridge.
template <class Real>
constexpr size_t kLongestChunk = sizeof(Real) == sizeof(float) ? 256 : 1024;
constexpr size_t kWarpRows = 32;
constexpr size_t kUploadBytes = size_t{64} << 20U;

/// Chunks of equal length, in whole warps, with as little padding as that allows.
size_t chunk_length(size_t rows, size_t longest) {
  const size_t counted = std::max<size_t>(rows, 1);
  return divide_up(divide_up(counted, divide_up(counted, longest)), kWarpRows) * kWarpRows;
}

}  // namespace

template <class Real>
DeviceRows<Real>::DeviceRows(const RowSource& source, size_t threads)
    : source_(source),
      threads_(threads),
      chunk_rows_(chunk_length(source.rows(), kLongestChunk<Real>)),
      padded_rows_(divide_up(std::max<size_t>(source.rows(), 1), chunk_rows_) * chunk_rows_),
      columns_(source.inputs() + source.targets() + 2),
      slot_rows_(padded_rows_) {
  const size_t free = free_device_bytes();
  const size_t chunk_bytes = chunk_rows_ * (columns_ * sizeof(Real) + 1);
  const auto rows_in = [&](size_t bytes) {
    return std::min(std::max<size_t>(bytes / chunk_bytes, 1) * chunk_rows_, padded_rows_);
  };
  if (rows_in(free / 2) < padded_rows_) slot_rows_ = rows_in(std::min(free / 8, kUploadBytes));
  values_.reserve<Real>(columns_ * stride());
  parts_.reserve<std::uint8_t>(stride());
}

template <class Real>
void DeviceRows<Real>::upload_all() {
  if (!resident()) return;
  const size_t step =
      std::max<size_t>(kUploadBytes / (chunk_rows_ * columns_ * sizeof(Real)), 1) * chunk_rows_;
  for (size_t first = 0; first < padded_rows_; first += step)
    upload(first, std::min(step, padded_rows_ - first), first);
  staged_values_ = std::vector<Real>();
  staged_parts_ = std::vector<std::uint8_t>();
}

template <class Real>
void DeviceRows<Real>::select(size_t place, size_t count, Batch<Real>& batch) const {
  batch.rows = count;
  batch.chunk_rows = chunk_rows_;
  batch.data = {values_.data<Real>() + place, columns_, stride(), 0};
  batch.parts = parts_.data<std::uint8_t>() + place;
}

template <class Real>
void DeviceRows<Real>::upload(size_t first, size_t count, size_t place) {
  staged_values_.resize(columns_ * count);
  staged_parts_.resize(count);
  Real* values = staged_values_.data();
  std::uint8_t* parts = staged_parts_.data();
  stage(first, count, values, parts);
  for (size_t row = 0; row < count; ++row)
    present_parts_ |= values[(columns_ - 1) * count + row] > 0 ? 1U << parts[row] : 0;
  // Whole columns lie one after another, and go in one copy.
  const size_t together = count == stride() ? columns_ : 1;
  for (size_t c = 0; c < columns_; c += together) {
    copies_.upload(values_.data<Real>() + c * stride() + place, values + c * count,
                   together * count);
  }
  copies_.upload(parts_.data<std::uint8_t>() + place, parts, count);
  copies_.wait();
}

template <class Real>
void DeviceRows<Real>::stage(size_t first, size_t count, Real* values, std::uint8_t* parts) const {
  parallel_for_runs(threads_, count / chunk_rows_, [&](size_t chunk) {
    const size_t offset = chunk * chunk_rows_;
    TileReader reader(source_, chunk_rows_);
    const size_t rows = first + offset < source_.rows() ? reader.read(first + offset) : 0;
    // A new reader's columns are zero past the last row, as padding must be.
    std::fill_n(std::fill_n(values + offset, rows, Real{1}), chunk_rows_ - rows, Real{0});
    for (size_t c = 1; c < columns_; ++c)
      std::copy_n(reader.column(c - 1), chunk_rows_, values + c * count + offset);
    std::copy_n(reader.parts(), chunk_rows_, parts + offset);
  });
}

template class DeviceRows<double>;
template class DeviceRows<float>;

}  // namespace growmlp::cuda
