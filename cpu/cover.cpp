#include "cover.hpp"

#include <array>
#include <numeric>

#include "engine/contract.hpp"
#include "engine/minimum_norm.hpp"

namespace growmlp::cpu {
namespace {

/// One for each row of a tile that is matched, else zero.
using Matches = std::array<double, kTileRows<double>>;

Matches match_tile(TileWorker<double>& worker, const PackedNetwork<double>& network,
                   const Tile<double>& tile, size_t index, const CoverRequest& request) {
  worker.bind(network, tile, nullptr);
  worker.compute_outputs();
  Matches matches{};
  std::copy_n(&request.unmarked[index * matches.size()], tile.rows, matches.begin());
  const PlacedLayer& layer = network.shape().output();
  for (size_t c = 0; c < layer.units; ++c) {
    const double* states = worker.signal(layer.first_signal + c);
    const double* targets = tile.targets + c * kStride<double>;
#pragma omp simd
    for (size_t r = 0; r < tile.rows; ++r) {
      matches[r] *= std::abs(states[r] - targets[r]) < request.tolerance ? 1.0 : 0.0;
    }
  }
  return matches;
}

}  // namespace

Cover cover_blocks(Team<double>& team, const RowSource& rows, const CoverRequest& request) {
  const size_t length = block_length(rows, request);
  const Architecture shape(rows.inputs(), {{rows.targets(), request.activation}});
  team.prepare(shape, 1);
  std::vector<std::vector<double>> units(request.blocks);
  std::vector<double> counts(request.blocks);
  team.for_each_member(request.blocks, [&](const Lead<double>& lead, size_t block) {
    units[block] = solve_minimum_norm(request.equations.subspan(block * length, length),
                                      1 + rows.inputs(), rows.targets());
    lead.seat.network.set(units[block]);
    counts[block] = *team.sum_over_rows(
        lead, 1, [&](auto& worker, auto& tile, size_t index, size_t /*next*/, double* count) {
          const Matches matches = match_tile(worker, lead.seat.network, tile, index, request);
          *count += std::reduce(matches.begin(), matches.end());
        });
  });

  Cover cover = tally(counts, nullptr);  // The team has reduced them.
  cover.units = std::move(units[cover.best]);
  cover.matched.resize(rows.rows());
  PackedNetwork<double>& network = team.seats()[0].network;
  network.set(cover.units);
  team.for_each_tile([&](TileWorker<double>& worker, const Tile<double>& tile, size_t index) {
    const Matches matches = match_tile(worker, network, tile, index, request);
    std::copy_n(matches.begin(), tile.rows, &cover.matched[index * matches.size()]);
  });
  return cover;
}

}  // namespace growmlp::cpu
