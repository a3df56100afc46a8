#include "operations.hpp"

#include "engine/contract.hpp"

namespace growmlp::cpu {

template <class Real>
typename Operations<Real>::Keeping Operations<Real>::keep_states(const Architecture& shape,
                                                                 size_t kept_bytes) {
  const size_t tile_size = (shape.output().first_signal - shape.inputs()) * kStride<Real>;
  if (tile_size == 0) return {};
  const size_t room = kept_bytes / sizeof(Real) / tile_size;
  const size_t tiles = std::min(team_.tiles().size(), room);
  const bool one_member_at_a_time = tiles * team_.seats().size() > room;
  for (Seat<Real>& seat : team_.seats()) {
    const bool leads = !one_member_at_a_time || &seat == team_.seats().data();
    leads ? seat.kept_states.reserve(tiles * tile_size) : seat.kept_states.release();
  }
  state_bytes_ = std::max(state_bytes_, tiles * tile_size * sizeof(Real) *
                                            (one_member_at_a_time ? 1 : team_.seats().size()));
  return {tiles, tile_size, one_member_at_a_time};
}

template <class Real>
void Operations<Real>::visit(TileWorker<Real>& worker, const Seat<Real>& lead, const Fold& fold,
                             const Tile<Real>& tile, size_t index, size_t next,
                             const Keeping& keeping) {
  worker.bind(lead.network, tile, keeping.place(lead, index));
  worker.weigh_rows(fold);
  if (const Tile<Real>* coming = team_.tiles().peek(next))
    worker.expect(*coming, keeping.place(lead, next));
}

template <class Real>
const double* Operations<Real>::sum_scatter(const Lead<Real>& lead, const Fold& fold,
                                            const ScatterLayout& layout, const Keeping& keeping) {
  const Seat<Real>& seat = lead.seat;
  return team_.sum_over_rows(
      lead, layout.size(), [&](auto& worker, auto& tile, size_t index, size_t next, double* sums) {
        if (!tile.has_training_rows(fold)) return;
        visit(worker, seat, fold, tile, index, next, keeping);
        worker.compute_hidden();
        worker.add_scatter(layout, seat.candidates.data(), sums);
      });
}

template <class Real>
const double* Operations<Real>::sum_loss(const Lead<Real>& lead, const Fold& fold,
                                         const Request& request, size_t size,
                                         const Keeping& keeping) {
  const Seat<Real>& seat = lead.seat;
  return team_.sum_over_rows(
      lead, size, [&](auto& worker, auto& tile, size_t index, size_t next, double* sums) {
        const bool trained = tile.has_training_rows(fold);
        if (!trained && !request.held_out) return;
        visit(worker, seat, fold, tile, index, next, keeping);
        if (!trained || index >= keeping.tiles) worker.compute_hidden();
        worker.compute_outputs();
        worker.add_loss(request, fold, sums);
      });
}

template <class Real>
void Operations<Real>::evaluate(const Architecture& shape, const Request& request,
                                std::span<Member> members, size_t kept_bytes) {
  const PlacedLayer& output = shape.output();
  const bool solves = request.objective == Objective::criterion;
  const ScatterLayout layout{solves ? output.reads() : 0, output.units};
  const size_t gradient_size =
      request.gradient ? (solves ? output.offset : shape.weight_count()) : 0;
  team_.prepare(shape, std::max(layout.size(), 2 + gradient_size));
  for (Seat<Real>& seat : team_.seats()) seat.solver.prepare(layout, 0);
  const Keeping keeping = solves ? keep_states(shape, kept_bytes) : Keeping{};

  team_.for_each_member(
      members.size(),
      [&](const Lead<Real>& lead, size_t index) {
        Member& member = members[index];
        Seat<Real>& seat = lead.seat;
        member.losses = {};
        seat.network.set(member.weights);
        if (solves) {
          seat.solver.solve_readout(sum_scatter(lead, *member.fold, layout, keeping), output,
                                    member);
          seat.network.set(member.weights, output.offset);
        }
        if (request.gradient) seat.network.transpose();
        const double* sums = sum_loss(lead, *member.fold, request, 2 + gradient_size, keeping);
        member.losses.training = sums[0];
        member.losses.held_out = sums[1];
        std::copy_n(sums + 2, gradient_size, member.gradient.begin());
        finish_member(shape, request, member);
      },
      keeping.one_member_at_a_time);
}

template <class Real>
void Operations<Real>::evaluate_criterion(const Architecture& shape, const Request& request,
                                          std::span<Member> members,
                                          const LayerCriterion& criterion, size_t kept_bytes) {
  const PlacedLayer& output = shape.output();
  const ScatterLayout layout{output.reads(), output.units};
  // With room for a pull of any rank.
  const Architecture wide = with_output_count(shape, std::max(output.reads(), output.units));
  team_.prepare(wide, std::max(layout.size(), output.offset));
  for (Seat<Real>& seat : team_.seats()) {
    seat.solver.prepare(layout, 0);
    seat.candidates.reserve(wide.output().units * (output.width + output.units));
  }
  const Keeping keeping = request.gradient ? keep_states(shape, kept_bytes) : Keeping{};

  team_.for_each_member(
      members.size(),
      [&](const Lead<Real>& lead, size_t place) {
        Member& member = members[place];
        const Fold& fold = *member.fold;
        Seat<Real>& seat = lead.seat;
        seat.network.set(member.weights);
        const CriterionPull pull(
            criterion, seat.solver.scatter(sum_scatter(lead, fold, layout, keeping), member), fold);
        if (request.gradient) {
          seat.network.set_outputs(pull.outgoing);
          std::ranges::copy(pull.mixing, seat.candidates.data());
          const double* sums = team_.sum_over_rows(
              lead, output.offset,
              [&](auto& worker, auto& tile, size_t index, size_t next, double* own) {
                if (!tile.has_training_rows(fold)) return;
                visit(worker, seat, fold, tile, index, next, keeping);
                if (index >= keeping.tiles) worker.compute_hidden();
                worker.add_pull(request, {seat.candidates.data(), pull.mixing.size()}, output.units,
                                own);
              });
          std::copy_n(sums, output.offset, member.gradient.begin());
        }
        finish_member(shape, request, pull.value, member);
      },
      keeping.one_member_at_a_time);
}

template <class Real>
std::vector<double> Operations<Real>::gains(const Architecture& shape,
                                            std::span<const Member> members,
                                            std::span<const double> units, size_t per_member) {
  const size_t width = growing_layer(shape).width;
  const ScatterLayout layout{shape.output().reads(), shape.output().units, per_member};
  team_.prepare(shape, layout.size());
  for (Seat<Real>& seat : team_.seats()) {
    seat.solver.prepare(layout, per_member);
    seat.candidates.reserve(per_member * width);
  }
  std::vector<double> all(members.size() * per_member);
  team_.for_each_member(members.size(), [&](const Lead<Real>& lead, size_t index) {
    const Member& member = members[index];
    const auto own_units = units.subspan(index * per_member * width, per_member * width);
    const auto own_gains = std::span(all).subspan(index * per_member, per_member);
    lead.seat.network.set(member.weights);
    std::ranges::copy(own_units, lead.seat.candidates.data());
    lead.seat.solver.gains(sum_scatter(lead, *member.fold, layout, {}), member, own_gains);
    for (size_t j = 0; j < per_member; ++j) {
      own_gains[j] -= member.penalties.decay * squared_length(own_units.subspan(j * width, width));
    }
  });
  return all;
}

template <class Real>
std::vector<double> Operations<Real>::drop_costs(const Architecture& shape,
                                                 std::span<const Member> members) {
  const PlacedLayer& layer = growing_layer(shape);
  const ScatterLayout layout{shape.output().reads(), shape.output().units};
  team_.prepare(shape, layout.size());
  for (Seat<Real>& seat : team_.seats()) seat.solver.prepare(layout, layer.units);
  std::vector<double> all(members.size() * layer.units);
  team_.for_each_member(members.size(), [&](const Lead<Real>& lead, size_t index) {
    const Member& member = members[index];
    const auto costs = std::span(all).subspan(index * layer.units, layer.units);
    lead.seat.network.set(member.weights);
    lead.seat.solver.drop_costs(sum_scatter(lead, *member.fold, layout, {}), member, costs);
    for (size_t j = 0; j < layer.units; ++j) {
      costs[j] -= member.penalties.decay *
                  squared_length(member.weights.subspan(layer.row(j), layer.width));
    }
  });
  return all;
}

template <class Real>
std::vector<double> Operations<Real>::derivative_moments(const Architecture& shape,
                                                         std::span<const Member> members) {
  const size_t order = moment_order(shape);
  team_.prepare(shape, order * order);
  for (Seat<Real>& seat : team_.seats()) seat.worker.prepare_moments(order);
  std::vector<double> all(members.size() * order * order);
  team_.for_each_member(members.size(), [&](const Lead<Real>& lead, size_t index) {
    const Fold& fold = *members[index].fold;
    lead.seat.network.set(members[index].weights);
    const double* sums = team_.sum_over_rows(
        lead, order * order, [&](auto& worker, auto& tile, size_t place, size_t next, double* own) {
          if (!tile.has_training_rows(fold)) return;
          visit(worker, lead.seat, fold, tile, place, next, {});
          worker.compute_hidden();
          worker.add_moments(own);
        });
    double* moments = &all[index * order * order];
    for (size_t i = 0; i < order; ++i) {
      for (size_t j = i; j < order; ++j) {
        moments[i * order + j] = moments[j * order + i] =
            sums[i * order + j] / fold.training_weight;
      }
    }
  });
  return all;
}

template <class Real>
std::vector<double> Operations<Real>::forward(const Network& network, size_t layer) {
  const PlacedLayer& wanted = network.shape.layers()[layer];
  team_.prepare(network.shape, 0);
  PackedNetwork<Real>& packed = team_.seats()[0].network;
  packed.set(network.weights);
  std::vector<double> states(rows_ * wanted.units);
  team_.for_each_tile([&](TileWorker<Real>& worker, const Tile<Real>& tile, size_t index) {
    worker.bind(packed, tile, nullptr);
    worker.compute_hidden();
    if (layer == network.shape.hidden().size()) worker.compute_outputs();
    double* out = states.data() + index * kTileRows<Real> * wanted.units;
    for (size_t unit = 0; unit < wanted.units; ++unit) {
      const Real* column = worker.signal(wanted.first_signal + unit);
      for (size_t r = 0; r < tile.rows; ++r) out[r * wanted.units + unit] = column[r];
    }
  });
  return states;
}

template class Operations<double>;
template void Operations<float>::evaluate(const Architecture&, const Request&, std::span<Member>,
                                          size_t);
template void Operations<float>::evaluate_criterion(const Architecture&, const Request&,
                                                    std::span<Member>, const LayerCriterion&,
                                                    size_t);

}  // namespace growmlp::cpu
