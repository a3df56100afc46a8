#include "launch.cuh"
#include "moments.hpp"
#include "products.hpp"

namespace growmlp::cuda {
namespace {

/// Every column carries the root of its row's share of the training weight.
__global__ void gather_derivatives(Batch<double> batch, PlacedLayer layer, PlacedLayer output,
                                   Lines columns) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  const size_t member = blockIdx.z;
  const size_t column = blockIdx.y;
  double value = 1;
  if (column < output.reads()) {
    value = batch.signal(member, output.first_read + column, row);
  } else if (column + 1 < columns.count) {
    const size_t unit = (column - output.reads()) / layer.width;
    const size_t k = (column - output.reads()) % layer.width;
    value = batch.slope(member, layer, unit, row) * batch.data.line(0, k)[row];
  }
  const double share = batch.row_weight(row) / batch.field(member, kTrainingWeight);
  columns.line(member, column)[row] = batch.trains_on(member, row) ? value * sqrt(share) : 0;
}

}  // namespace

void add_moments(const Context<double>& context, const Architecture& shape, const Lines& moments) {
  const Batch<double>& batch = context.batch;
  const Lines columns = context.workspace.columns(kGathered);
  launch(context.stream, {batch.rows, columns.count, batch.members}, gather_derivatives, batch,
         shape.hidden()[0], shape.output(), columns);
  cross(context, columns, columns, moments);
}

}  // namespace growmlp::cuda
