#include "launch.cuh"
#include "layers.hpp"
#include "loss.hpp"
#include "products.hpp"
#include "row_loss.cuh"

namespace growmlp::cuda {
namespace {

template <class Real>
__global__ void compare(Batch<Real> batch, Objective objective, LinesOf<Real> outputs,
                        LinesOf<Real> pulls, LinesOf<Real> losses, size_t cleared_deltas) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  const size_t member = blockIdx.z;
  for (size_t unit = 0; unit < cleared_deltas; ++unit) batch.deltas.line(member, unit)[row] = 0;
  for (size_t c = 0; c < outputs.count; ++c)
    pulls.line(member, c)[row] = batch.coded_target(member, c, row);
  const Real weight = batch.trains_on(member, row) ? batch.row_weight(row) : 0;
  const Real loss = compare_row(objective, outputs.line(member, 0) + row,
                                pulls.line(member, 0) + row, outputs.count, outputs.stride, weight);
  losses.line(member, 0)[row] = weight * loss;
  losses.line(member, 1)[row] = (batch.row_weight(row) - weight) * loss;
}

}  // namespace

void need_loss(const Architecture& shape, Needs& needs) {
  needs[kDeltas] = needs[kStates];
  needs[kRowLosses] = 2;
  need_cross(2, needs);
  for (const PlacedLayer& layer : shape.layers()) need_cross(layer.units * layer.width, needs);
}

template <class Real>
void add_loss(const Context<Real>& context, const Architecture& shape, const Request& request,
              const Lines& sums) {
  const Batch<Real>& batch = context.batch;
  const PlacedLayer& output = shape.output();
  const LinesOf<Real> losses = context.workspace.template columns<Real>(kRowLosses);
  compute_layer(context, output);
  // With several hidden layers a unit may have several readers, which all add to its delta.
  const size_t cleared =
      request.gradient && shape.hidden().size() > 1 ? output.first_signal - shape.inputs() : 0;
  launch(context.stream, {batch.rows, 1, batch.members}, compare<Real>, batch, request.objective,
         batch.states_of(output), batch.deltas_of(output), losses, cleared);
  cross(context, batch.ones(), losses, sums);
  if (request.gradient) back_propagate(context, shape, request, sums.from(2));
}

template void add_loss(const Context<double>&, const Architecture&, const Request&, const Lines&);
template void add_loss(const Context<float>&, const Architecture&, const Request&, const Lines&);

}  // namespace growmlp::cuda
