#include "population/program.hpp"

#include <algorithm>
#include <numeric>

#include "growmlp/error.hpp"

namespace growmlp::cuda {
namespace {

/// Hands out matrices one after another.
class Allotment {
 public:
  explicit Allotment(unsigned start) : start_(start) {}

  Matrix take(size_t rows, size_t columns) {
    // Each row starts a sector of the cache.
    const size_t stride = 8 * std::max<size_t>(divide_up(columns, 8), 1);
    if (rows * stride >= Matrix::kState - used)
      throw DeviceFault("A network or its batch is too large to train on the GPU.");
    const Matrix matrix{start_ + used, static_cast<unsigned>(stride)};
    used += static_cast<unsigned>(rows * stride);
    return matrix;
  }

  unsigned used = 0;

 private:
  unsigned start_;
};

/// Writes the jobs of docs/training.md.
class Writer {
  using enum Finish;

 public:
  Writer(const CurvedNetwork& network, const Schedule* schedule, size_t batch_rows,
         bool large_tiles)
      : schedule_(schedule), large_tiles_(large_tiles) {
    for (const PlacedLayer& layer : network.network.shape.layers()) {
      layers_.push_back({static_cast<unsigned>(narrow(layer.units)),
                         static_cast<unsigned>(narrow(layer.width)), layer.activation});
    }
    for (const auto& [input, curve] : network.curves) {
      const auto bins = static_cast<unsigned>(curve.knots.size() - 1);
      program_.curves.push_back(
          {static_cast<unsigned>(input), bins_, bins,
           std::reduce(curve.heights.begin(), curve.heights.end()) / (bins + 1)});
      bins_ += bins;
    }
    places_.layer_count = narrow(layers_.size());
    places_.curve_count = narrow(network.curves.size());
    places_.batch_rows = narrow(batch_rows);
    places_.tile_bits = large_tiles ? 5 : 4;
    Program::Work& pass = work_of(Phase::pass);
    for (unsigned tile = 0; tile << places_.tile_bits < batch_rows; ++tile)
      pass.blocks.emplace_back(0, tile);
    pass.most_work = static_cast<double>(2 * network.network.weights.size() << places_.tile_bits);
  }

  Program write() {
    take_state();
    take_signals();
    if (schedule_ != nullptr) {
      // The curves' blocks are the longest of their launch, and so start first.
      for (unsigned c = 0; c < places_.curve_count; ++c)
        add_block(Phase::gradient, {step_curve, c});
      for (index_ = 0; index_ < layers_.size(); ++index_) step_layer(layers_[index_]);
      add_block(Phase::closing, {add_up_loss});
    }
    program_.state_size = state_.used;
    program_.scratch_size = scratch_.used;
    return std::move(program_);
  }

 private:
  Program::Work& work_of(Phase phase) { return program_.phases[static_cast<size_t>(phase)]; }

  void take_state() {
    const auto take_for_each = [&](Matrix LayerPlace::*matrix) {
      for (LayerPlace& layer : layers_) layer.*matrix = state_.take(layer.units, layer.width);
    };
    take_for_each(&LayerPlace::weights);
    if (schedule_ != nullptr) take_for_each(&LayerPlace::fisher);
    if (schedule_ != nullptr && schedule_->scale_rate != 0)
      layers_[0].scales = state_.take(3, layers_[0].width);
    places_.bins = state_.take(kBinRows, bins_);
    program_.report_end = state_.used - (kBinRows - kKnots) * places_.bins.stride;
    if (schedule_ == nullptr) return;
    take_for_each(&LayerPlace::mask);
    program_.masks_end = state_.used;
    take_for_each(&LayerPlace::mean);
    take_for_each(&LayerPlace::square);
  }

  void take_signals() {
    const auto take = [&](size_t rows) { return scratch_.take(rows, places_.batch_rows); };
    Matrix next = take(layers_[0].width);
    for (LayerPlace& layer : layers_) {
      layer.signals = next;
      // The last row is for the next layer's bias, or for the rows' weights.
      layer.states = next = take(layer.units + 1);
      if (schedule_ != nullptr) layer.pulls = take(layer.units + 1);
      layer.folded =
          layer.scales.exists() ? scratch_.take(layer.units, layer.width) : layer.weights;
    }
    if (schedule_ == nullptr) return;
    places_.positions = take(places_.curve_count);
    places_.curve_pulls = take(places_.curve_count);
    places_.losses = take(1);
  }

  void add_block(Phase phase, const Job& job, unsigned tiles = 1, double work = 0) {
    Program::Work& own = work_of(phase);
    for (unsigned tile = 0; tile < tiles; ++tile)
      own.blocks.emplace_back(program_.jobs.size(), tile);
    own.most_work = std::max(own.most_work, work);
    program_.jobs.push_back(job);
  }

  Tile tile_for(unsigned rows, unsigned columns) const {
    constexpr unsigned kLargeSide = 128;
    return large_tiles_ || std::min(rows, columns) >= kLargeSide ? Tile::largest(rows, columns)
                                                                 : Tile{};
  }

  void add(Phase phase, Finish finish, const Product& product, Matrix result = {},
           Matrix squares = {}) {
    const Tile tile = tile_for(product.rows, product.columns);
    add_block(phase, {finish, index_, product, result, squares, tile},
              tile.down(product.rows) * tile.across(product.columns),
              std::ldexp(product.terms, static_cast<int>(tile.row_bits + tile.column_bits)));
  }

  /// One side of a layer's preconditioner. All are absent if it has none.
  struct Side {
    Matrix basis;
    /// Between the turned basis and the old one.
    Matrix cosines;
    Matrix squared_cosines;
  };

  /// The jobs that observe the product `moments`, and turn a basis towards its eigenvectors.
  Side add_side(const Product& moments) {
    const unsigned n = moments.rows;
    if (!schedule_->preconditioned || n > kLongestBasis || n == 0) return {};
    program_.longest_basis = std::max(program_.longest_basis, n);
    const Matrix scatter = state_.take(n, n);
    const Matrix turned = scratch_.take(n, n);
    const Side side{state_.take(n, n), scratch_.take(n, n), scratch_.take(n, n)};
    const Product power{n, n, side.basis, scatter, n};
    add(Phase::observe, observe, moments, scatter);
    add(Phase::multiply_bases, store, power, turned);
    add_block(Phase::orthonormalise, {orthonormalise, index_, power, turned}, 1, std::pow(n, 3));
    add(Phase::cosines, store_with_squares, {n, n, turned, side.basis, n, false, true},
        side.cosines, side.squared_cosines);
    add(Phase::carry_left, store, {n, n, turned}, side.basis);
    return side;
  }

  void step_layer(LayerPlace& layer) {
    const unsigned units = layer.units;
    const unsigned width = layer.width;
    const auto take = [&] { return scratch_.take(units, width); };
    const Matrix G = take();
    const Tile tile = tile_for(units, width);
    layer.tile_sums = scratch_.take(1, size_t{tile.down(units)} * tile.across(width));
    // With no direction, this only clears the weights that were pruned since the last call.
    add(Phase::opening, step_weights, {units, width});
    add(Phase::gradient, mask_gradient,
        {units, width, layer.pulls, layer.signals, places_.batch_rows, false, true}, G);
    if (layer.scales.exists() && units > 0) {
      layer.scale_pulls = take();
      add_block(Phase::direct, {step_scales, index_});
    }
    const Side P = add_side({units, units, G, G, width, false, true});
    const Side Q = add_side({width, width, G, G, units, true, false});
    program_.bases.push_back({P.basis, Q.basis});

    // Each is `values` itself if the factor is absent.
    const auto left = [&](Matrix factor, Matrix values, bool transposed) {
      return factor.exists() ? Product{units, width, factor, values, units, transposed}
                             : Product{units, width, values};
    };
    const auto right = [&](Matrix values, Matrix factor, bool transposed) {
      return Product{units, width, values, factor, width, false, transposed};
    };
    Matrix rotated = G;
    if (P.basis.exists() || Q.basis.exists()) {
      // Adam's averages follow into the new bases.
      const std::array spares{take(), take()};
      add(Phase::carry_left, store, left(P.cosines, layer.mean, false), spares[0]);
      add(Phase::carry_left, store, left(P.squared_cosines, layer.square, false), spares[1]);
      add(Phase::carry_right, store, right(spares[0], Q.cosines, true), layer.mean);
      add(Phase::carry_right, store, right(spares[1], Q.squared_cosines, true), layer.square);
      if (P.basis.exists()) rotated = spares[0];
    }
    if (P.basis.exists()) {
      add(Phase::rotate_left, store, left(P.basis, G, false), rotated);
      add(Phase::return_left, store, left(P.basis, G, true), rotated);
    }
    add(Phase::rotate_right, average, right(rotated, Q.basis, true));
    add(Phase::direct, direct, {units, width, layer.mean}, G);
    add(Phase::return_right, step_weights, right(rotated, Q.basis, false));
  }

  const Schedule* schedule_;
  bool large_tiles_;
  Program program_;
  Places& places_ = program_.places;
  std::vector<LayerPlace>& layers_ = program_.layers;
  Allotment state_{Matrix::kState};
  Allotment scratch_{0};
  unsigned bins_ = 0;
  /// Of the layer whose jobs are being written.
  unsigned index_ = 0;
};

}  // namespace

Program write_program(const CurvedNetwork& network, const Schedule* schedule, size_t batch_rows,
                      bool large_tiles) {
  return Writer(network, schedule, batch_rows, large_tiles).write();
}

}  // namespace growmlp::cuda
