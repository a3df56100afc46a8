#include "trees/forest.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "engine/threads.hpp"
#include "engine/tile_reader.hpp"

namespace growmlp {
namespace {

constexpr size_t kTileRows = 256;
constexpr std::uint8_t kSignBit = 0x80;

/// A forest whose splits compare bytes, of which a vector holds four times as many as of floats.
struct BinnedForest {
  /// For each input, those that any split has. There are fewer than 256.
  std::vector<std::vector<float>> thresholds;
  /// For each split in order, its threshold's place among those.
  std::vector<std::uint8_t> bins;

  BinnedForest(std::span<const Tree> trees, size_t inputs) : thresholds(inputs) {
    for (const Tree& tree : trees) {
      for (const auto& [input, threshold] : tree.splits) {
        const auto place = std::ranges::lower_bound(thresholds[input], threshold);
        if (place == thresholds[input].end() || *place != threshold)
          thresholds[input].insert(place, threshold);
      }
    }
    for (const Tree& tree : trees) {
      for (const auto& [input, threshold] : tree.splits)
        bins.push_back(bin_of(thresholds[input], threshold));
    }
  }
};

using Leaves = std::array<std::uint8_t, kTileRows>;

/// `inputs` holds kTileRows bins for each input, with their top bits flipped.
Leaves leaves_of(const Tree& tree, const std::uint8_t* last_below, const std::uint8_t* inputs) {
  // Signed, since only those have a comparison on every processor.
  using Bytes [[gnu::vector_size(16)]] = std::int8_t;
  constexpr size_t kAtOnce = 8;
  Leaves leaves;  // NOLINT(*-member-init)
  for (size_t first = 0; first < kTileRows; first += kAtOnce * sizeof(Bytes)) {
    Bytes own[kAtOnce] = {};
    for (size_t depth = tree.splits.size(); depth-- > 0;) {
      const std::uint8_t* bins = inputs + tree.splits[depth].input * kTileRows + first;
      const auto last = static_cast<std::int8_t>(last_below[depth] ^ kSignBit);
#pragma GCC unroll 8
      for (size_t v = 0; v < kAtOnce; ++v) {
        Bytes some;
        std::memcpy(&some, bins + v * sizeof some, sizeof some);
        own[v] = own[v] + own[v] - (some > last);
      }
    }
    std::memcpy(&leaves[first], own, sizeof own);
  }
  return leaves;
}

/// Several trees at a time, since loading and storing a row's sums costs more than a leaf does.
template <size_t... Each>
void add_trees(const Tree* trees, const std::uint8_t*& last_below, const std::uint8_t* inputs,
               size_t width, float* sums, std::index_sequence<Each...> /*each*/) {
  const std::array<Leaves, sizeof...(Each)> leaves{leaves_of(
      trees[Each], std::exchange(last_below, last_below + trees[Each].splits.size()), inputs)...};
  const std::array values{trees[Each].leaves.data()...};
  if (width == 1) {
    for (size_t row = 0; row < kTileRows; ++row)
      sums[row] += (values[Each][leaves[Each][row]] + ...);
    return;
  }
  for (size_t row = 0; row < kTileRows; ++row, sums += width) {
    const std::array own{(values[Each] + leaves[Each][row] * width)...};
#pragma omp simd
    for (size_t c = 0; c < width; ++c) sums[c] += (own[Each][c] + ...);
  }
}

}  // namespace

void Forest::add(const Forest& other, double factor) {
  start.resize(other.start.size());
  for (size_t c = 0; c < start.size(); ++c) start[c] += factor * other.start[c];
  for (const Tree& tree : other.trees) {
    for (float& leaf : trees.emplace_back(tree).leaves) leaf *= static_cast<float>(factor);
  }
}

std::vector<double> Forest::outputs(const RowSource& rows, size_t threads) const {
  const size_t width = start.size();
  const size_t tiles = (rows.rows() + kTileRows - 1) / kTileRows;
  const size_t runs = std::min(threads, tiles);
  const BinnedForest binned(trees, rows.inputs());
  std::vector<double> all(rows.rows() * width);
  parallel_for(threads, runs, [&](size_t run, size_t /*thread*/) {
    TileReader tile(rows, kTileRows);
    std::vector<std::uint8_t> inputs(rows.inputs() * kTileRows);
    std::vector<float> sums;
    for (size_t first = run * kTileRows; first < rows.rows(); first += runs * kTileRows) {
      const size_t count = tile.read(first);
      for (size_t k = 0; k < rows.inputs(); ++k) {
        for (size_t row = 0; row < count && !binned.thresholds[k].empty(); ++row) {
          inputs[k * kTileRows + row] =
              bin_of(binned.thresholds[k], as_float32(tile.column(k)[row])) ^ kSignBit;
        }
      }
      sums.assign(kTileRows * width, 0);
      const std::uint8_t* last_below = binned.bins.data();
      constexpr size_t kAtOnce = 8;
      size_t done = 0;
      for (; done + kAtOnce <= trees.size(); done += kAtOnce) {
        add_trees(&trees[done], last_below, inputs.data(), width, sums.data(),
                  std::make_index_sequence<kAtOnce>{});
      }
      for (; done < trees.size(); ++done) {
        add_trees(&trees[done], last_below, inputs.data(), width, sums.data(),
                  std::make_index_sequence<1>{});
      }
      for (size_t i = 0; i < count * width; ++i)
        all[first * width + i] = start[i % width] + sums[i];
    }
  });
  return all;
}

}  // namespace growmlp
