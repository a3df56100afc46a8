#include "model/sparse_forward.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <numbers>

#include "engine/activation.hpp"
#include "engine/contract.hpp"
#include "engine/threads.hpp"
#include "model/steps.hpp"

namespace growmlp {
namespace {

/// Rows go through the network in blocks of this many, so that one weight serves whole vectors.
/// A unit's sums for a block fit in the registers, and a layer's signals in the first-level cache.
constexpr size_t kBlock = 32;
constexpr size_t kBlocksPerTask = 16;

// The compiler's vector types, which may alias doubles and need no more alignment than they do.
using Quad [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;
using QuadBits [[gnu::vector_size(32)]] = std::uint64_t;
using Pair [[gnu::vector_size(16)]] = double;
constexpr size_t kQuads = kBlock / 4;

struct SparseLayer : LayerStep {
  SparseWeights weights;
};

/// The library's tanh takes one number at a time, and would cost more than all the weights. This
/// writes x = k ln(2) / 2 + r, takes tanh r = odd / even from Lambert's continued fraction, and
/// recombines. It is good to a few units in the last place, and keeps a NaN.
[[gnu::always_inline]] inline void tanh_in_place(Quad& x) {
  constexpr double kHalfLog2 = std::numbers::ln2 / 2;
  // Adding this rounds to a whole number, and leaves the exponent of 2^(k-1) in the lowest bits.
  constexpr double kRounder = 0x1.8p52 + 1022;
  const Quad saturated = Quad{} + 20;
  x = x > saturated ? saturated : x;
  x = x < -saturated ? -saturated : x;
  const Quad rounded = x * (1 / kHalfLog2) + kRounder;
  const Quad r = x - (rounded - kRounder) * kHalfLog2;
  const Quad half_power = reinterpret_cast<Quad>(reinterpret_cast<QuadBits>(rounded) << 52U);
  const Quad s = r * r;
  const Quad odd = r * ((s * 21 + 1260) * s + 10395);
  const Quad even = ((s + 210) * s + 4725) * s + 10395;
  const Quad shared = (half_power - 0.5) * (even + odd);
  x = (shared + odd) / (shared + even);
}

/// What `activate` needs. Its other cases are arithmetic, which works on vectors as it stands.
struct PairMath {
  static Pair tanh(Pair x) { return Pair{std::tanh(x[0]), std::tanh(x[1])}; }
  static Pair exp(Pair x) { return Pair{std::exp(x[0]), std::exp(x[1])}; }
};

/// `signals` holds a block's values of each signal in turn.
[[gnu::always_inline]] inline void run_layer(const SparseLayer& layer, double* signals) {
  const SparseWeights& weights = layer.weights;
  const auto* reads = reinterpret_cast<const Quad*>(signals + layer.first_read * kBlock);
  for (size_t unit = 0; unit < layer.units; ++unit) {
    Quad sums[kQuads];
    for (Quad& sum : sums) sum = Quad{} + layer.unit(unit)[0];
    for (size_t entry = weights.starts[unit]; entry < weights.starts[unit + 1]; ++entry) {
      const Quad* x = reads + weights.reads[entry] * kQuads;
#pragma GCC unroll 8
      for (size_t q = 0; q < kQuads; ++q) sums[q] += weights.values[entry] * x[q];
    }
    double* state = signals + (layer.first_signal + unit) * kBlock;
    auto* quads = reinterpret_cast<Quad*>(state);
    for (size_t q = 0; q < kQuads; ++q) quads[q] = sums[q];
    if (layer.activation == Activation::tanh) {
      for (size_t q = 0; q < kQuads; ++q) tanh_in_place(quads[q]);
      continue;
    }
    // Wider vectors cannot be passed by value in code that also runs without AVX.
    for (size_t r = 0; r < kBlock; r += 2) {
      const Pair h = activate<PairMath>(layer.activation, Pair{state[r], state[r + 1]});
      state[r] = h[0];
      state[r + 1] = h[1];
    }
  }
}

using LayerKernel = void (*)(const SparseLayer&, double*);

void run_layer_portably(const SparseLayer& layer, double* signals) { run_layer(layer, signals); }

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] void run_layer_with_avx2(const SparseLayer& layer, double* signals) {
  run_layer(layer, signals);
}
#endif

LayerKernel best_layer_kernel() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_layer_with_avx2;
#endif
  return run_layer_portably;
}

}  // namespace

bool gains_from_sparsity(const Architecture& shape) {
  // A dense product reuses each load for several units. Against the AVX-512 back end, the two
  // break even when about one weight in this many is kept.
  constexpr size_t kDenseAdvantage = 4;
  const size_t weights = shape.weight_count() - (shape.signal_count() - shape.inputs());
  const size_t kept = weights - std::ranges::count(shape.mask(), 0);
  return kDenseAdvantage * kept < weights &&
         std::ranges::count(shape.layers(), Activation::radial, &Layer::activation) == 0;
}

std::vector<double> sparse_forward(const RowSource& rows, const Network& network, size_t layer,
                                   size_t threads) {
  check_forward(rows, network, layer);
  std::vector<SparseLayer> layers;
  for (const LayerStep& step : layer_steps(network)) {
    if (layers.size() <= layer) layers.push_back({step, step.sparse()});
  }
  const PlacedLayer& wanted = layers.back();
  const LayerKernel kernel = best_layer_kernel();
  std::vector<double> states(rows.rows() * wanted.units);

  constexpr size_t kTaskRows = kBlock * kBlocksPerTask;
  constexpr size_t kCacheLine = 64;
  // After the signals, a buffer has room for the targets and the row weights, which are not used.
  const size_t signal_count = network.shape.signal_count();
  const size_t length = (signal_count + rows.targets() + 1) * kBlock;
  std::vector<std::vector<double>> buffers(threads);
  parallel_for(threads, (rows.rows() + kTaskRows - 1) / kTaskRows, [&](size_t task, size_t thread) {
    buffers[thread].resize(length + kCacheLine / sizeof(double));
    void* start = buffers[thread].data();
    size_t room = buffers[thread].size() * sizeof(double);
    auto* signals =
        static_cast<double*>(std::align(kCacheLine, length * sizeof(double), start, room));
    std::array<std::uint8_t, kBlock> parts{};
    const RowTile tile{kBlock, signals, signals + signal_count * kBlock, signals + length - kBlock,
                       parts.data()};
    const size_t end = std::min(rows.rows(), (task + 1) * kTaskRows);
    for (size_t first = task * kTaskRows; first < end; first += kBlock) {
      const size_t count = std::min(kBlock, end - first);
      rows.read(first, count, tile);
      for (const SparseLayer& each : layers) kernel(each, signals);
      for (size_t unit = 0; unit < wanted.units; ++unit) {
        const double* state = signals + (wanted.first_signal + unit) * kBlock;
        for (size_t r = 0; r < count; ++r) states[(first + r) * wanted.units + unit] = state[r];
      }
    }
  });
  return states;
}

}  // namespace growmlp
