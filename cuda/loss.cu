#include "launch.cuh"
#include "layers.hpp"
#include "loss.hpp"
#include "products.hpp"

namespace growmlp::cuda {
namespace {

__global__ void compare(Batch batch, Objective objective, Lines outputs, Lines pulls,
                        Lines losses) {
  const size_t row = thread_x();
  if (row >= batch.rows) return;
  const size_t member = blockIdx.z;
  const double weight = batch.trains_on(member, row) ? batch.row_weight(row) : 0;
  double loss = 0;
  if (objective == Objective::cross_entropy) {
    // A single logit competes with an implied one of zero.
    const bool binary = outputs.count == 1;
    double top = binary ? 0 : outputs.line(member, 0)[row];
    for (size_t c = 0; c < outputs.count; ++c) top = fmax(top, outputs.line(member, c)[row]);
    double total = binary ? exp(-top) : 0;
    for (size_t c = 0; c < outputs.count; ++c) total += exp(outputs.line(member, c)[row] - top);
    loss = top + log(total);
    for (size_t c = 0; c < outputs.count; ++c) {
      const double logit = outputs.line(member, c)[row];
      const double target = batch.coded_target(member, c, row);
      loss -= target * logit;
      pulls.line(member, c)[row] = weight * (exp(logit - top) / total - target);
    }
  } else {
    for (size_t c = 0; c < outputs.count; ++c) {
      const double error = outputs.line(member, c)[row] - batch.coded_target(member, c, row);
      loss += error * error;
      pulls.line(member, c)[row] = 2 * weight * error;
    }
  }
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

void add_loss(const Context& context, const Architecture& shape, const Request& request,
              const Lines& sums) {
  const Batch& batch = context.batch;
  const PlacedLayer& output = shape.output();
  const Lines losses = context.workspace.columns(kRowLosses);
  compute_layer(context, output);
  if (request.gradient && shape.hidden().size() > 1) {
    context.stream.zero(batch.deltas.data, batch.members * batch.deltas.member_stride);
  }
  launch(context.stream, {batch.rows, 1, batch.members}, compare, batch, request.objective,
         batch.states_of(output), batch.deltas_of(output), losses);
  cross(context, batch.ones(), losses, sums);
  if (request.gradient) back_propagate(context, shape, request, sums.from(2));
}

}  // namespace growmlp::cuda
