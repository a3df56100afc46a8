#include "population/program.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/activation.hpp"

namespace growmlp::cuda {
namespace {

/// Hands out matrices one after another.
class Allotment {
 public:
  explicit Allotment(unsigned start) : start_(start) {}

  /// Padded rows matter only to products.
  Matrix take_rows(size_t rows, size_t columns) {
    // An odd number of fours puts neighbouring rows in different banks of shared memory.
    const size_t stride = 4 * (divide_up(columns, 4) | 1U);
    if (rows * stride >= Matrix::kState - used())
      throw std::invalid_argument("a network is too large to train on the GPU");
    const Matrix matrix{start_ + used(), static_cast<unsigned>(stride)};
    ends.push_back(used() + static_cast<unsigned>(rows * stride));
    return matrix;
  }
  Matrix take(size_t rows, size_t columns) { return take_rows(4 * divide_up(rows, 4), columns); }
  unsigned used() const { return ends.back(); }

  std::vector<unsigned> ends{0};

 private:
  unsigned start_;
};

/// Writes the stages of docs/training.md.
class Writer {
  using enum Operation;

 public:
  Writer(const StateLayout& state, size_t batch_rows, bool wide)
      : state_(state), layers_(state.layers), wide_(wide) {
    // Tiles of 128 rows keep more threads busy, where two blocks still fit a multiprocessor.
    constexpr unsigned kFewSignals = 90;
    constexpr unsigned kWideTile = 4096;
    unsigned signals = 2 * targets();
    for (const LayerState& layer : layers_) signals += layer.width;
    program_.batch_rows = narrow(batch_rows);
    tile_ = std::min(program_.batch_rows, wide ? kWideTile : signals <= kFewSignals ? 128U : 64U);
    for (const LayerState& layer : layers_) signals_.push_back(scratch_.take(layer.width, tile_));
    signals_.push_back(scratch_.take(targets(), tile_));
    pulls_ = scratch_.take(targets() + 1, tile_);
    losses_ = scratch_.take_rows(1, tile_);
    for (const LayerState& layer : layers_)
      weights_.push_back(scratch_.take(layer.units, layer.width));
  }

  Program prediction() {
    for (size_t l = 0; l < layers_.size(); ++l) open_layer(l);
    program_.ends.opening = count();
    for (unsigned first = 0; first < program_.batch_rows; first += tile_) {
      go_forward(first, {}, {});
      add({.operation = store_outputs,
           .rows = targets(),
           .columns = tile_,
           .a = signals_.back(),
           .inner = first});
    }
    program_.ends.step = count();
    return finished();
  }

  Program training() {
    take_training_scratch();
    for (size_t l = 0; l < layers_.size(); ++l) {
      // With no direction, this only clears the weights that were pruned since the last call.
      const LayerState& layer = layers_[l];
      add({step_weights, layer.units, layer.width, {}, layer.weights, layer.mask});
      open_layer(l);
    }
    add({fill, 1, tile_, losses_});
    program_.ends.opening = count();
    for (unsigned first = 0; first < program_.batch_rows; first += tile_) {
      const unsigned rows = go_forward(first, pulls_, positions_.at(0, first));
      add({compare, targets(), rows, signals_.back(), pulls_, losses_});
      go_back(first, rows);
    }
    for (size_t l = 0; l < layers_.size(); ++l) step_layer(l);
    for (const Operation operation : {average_rises, step_rises, add_up_heights}) {
      add({operation, state_.segments, program_.batch_rows, curve_pulls_, positions_, segment_sums_,
           state_.bins});
    }
    program_.ends.step = count();
    add({store_loss, 1, tile_, losses_});
    return finished();
  }

 private:
  unsigned targets() const { return layers_.back().units; }
  unsigned count() const { return static_cast<unsigned>(program_.stages.size()); }
  void add(const Stage& stage) {
    if (stage.rows > 0 && stage.columns > 0) program_.stages.push_back(stage);
  }
  Program finished() {
    program_.ends.closing = count();
    program_.scratch_ends = scratch_.ends;
    return program_;
  }

  void take_training_scratch() {
    unsigned units = 0;
    unsigned width = 0;
    unsigned order = 0;
    for (const LayerState& layer : layers_) {
      gradients_.push_back(scratch_.take(layer.units, layer.width));
      if (layer.left.basis.exists()) order = std::max(order, layer.units);
      if (layer.right.basis.exists()) order = std::max(order, layer.width);
      if (!layer.left.basis.exists() && !layer.right.basis.exists()) continue;
      units = std::max(units, layer.units);
      width = std::max(width, layer.width);
    }
    block_sums_ = scratch_.take_rows(1, kMostStageBlocks);
    scale_gradient_ = scratch_.take_rows(1, layers_[0].width);
    segment_sums_ = scratch_.take_rows(3, state_.segments);
    curve_pulls_ = scratch_.take_rows(state_.curves, program_.batch_rows);
    positions_ = scratch_.take_rows(state_.curves, program_.batch_rows);
    rotated_ = scratch_.take(units, width);
    turned_ = scratch_.take(order, order);
    cosines_ = scratch_.take(order, order);
    if (wide_) raw_ = scratch_.take(std::ranges::max(layers_, {}, &LayerState::units).units, tile_);
  }

  /// c (rows x columns) takes the product, whose sums have `inner` terms.
  void multiply(Operation operation, Matrix c, Matrix a, Matrix b, unsigned rows, unsigned columns,
                unsigned inner, Finish how = Finish::store,
                Activation activation = Activation::linear) {
    if (wide_ && (how == Finish::activate || how == Finish::times_slope)) {
      add({operation, rows, columns, a, b, raw_, {}, inner});
      add({finish, rows, columns, raw_, {}, c, {}, 0, how, activation});
    } else {
      add({operation, rows, columns, a, b, c, {}, inner, how, activation});
    }
  }
  void copy(Matrix to, Matrix from, unsigned rows, unsigned columns) {
    add({finish, rows, columns, from, {}, to});
  }

  /// The stages that `body` adds run only if the condition holds.
  template <class Body>
  void only(Operation condition, unsigned argument, const Body& body) {
    const unsigned place = count();
    program_.stages.push_back({condition, argument});
    body();
    program_.stages[place].inner = count() - place - 1;
    if (count() == place + 1) program_.stages.pop_back();
  }

  Matrix scales_of(size_t l) const { return l == 0 ? state_.scales : Matrix{}; }
  void fold_layer(size_t l) {
    add({fold, layers_[l].units, layers_[l].width, layers_[l].weights, scales_of(l), weights_[l]});
  }
  void open_layer(size_t l) {
    fold_layer(l);
    const Matrix ones = signals_[l].at(layers_[l].width - 1);
    add({.operation = fill, .rows = 1, .columns = tile_, .a = ones, .inner = 1});
  }

  /// Returns the tile's rows.
  unsigned go_forward(unsigned first, Matrix targets_and_weight, Matrix positions) {
    const unsigned rows = std::min(tile_, program_.batch_rows - first);
    const unsigned loaded =
        layers_[0].width - 1 + (targets_and_weight.exists() ? targets() + 1 : 0);
    add({load, loaded, rows, signals_[0], targets_and_weight, positions, state_.bins, first});
    for (size_t l = 0; l < layers_.size(); ++l) {
      const LayerState& layer = layers_[l];
      multiply(product, signals_[l + 1], weights_[l], signals_[l], layer.units, rows, layer.width,
               l + 1 < layers_.size() ? Finish::activate : Finish::store, layer.activation);
    }
    return rows;
  }

  /// Each layer's pulls take the place of its states.
  void go_back(unsigned first, unsigned rows) {
    for (size_t l = layers_.size(); l-- > 0;) {
      const LayerState& layer = layers_[l];
      const Matrix pulls = l + 1 == layers_.size() ? pulls_ : signals_[l + 1];
      multiply(product_with_transposed, gradients_[l], pulls, signals_[l], layer.units, layer.width,
               rows, first == 0 ? Finish::store : Finish::add);
      if (l > 0) {
        if (const LayerState& below = layers_[l - 1]; !only_rises(below.activation)) {
          multiply(product, signals_[l], weights_[l - 1], signals_[l - 1], below.units, rows,
                   below.width);
        }
        multiply(product_of_transposed, signals_[l], weights_[l], pulls, layer.width - 1, rows,
                 layer.units, Finish::times_slope, layers_[l - 1].activation);
      } else {
        multiply(product_of_transposed, curve_pulls_.at(0, first), weights_[0], pulls,
                 state_.curves, rows, layer.units);
      }
    }
  }

  void adam(Matrix gradient, Matrix mean, Matrix squares, unsigned rows, unsigned columns) {
    for (const Operation operation : {average, direct})
      add({operation, rows, columns, gradient, mean, squares, block_sums_});
  }

  /// One power iteration. Adam's averages follow into the new basis.
  void turn(const LayerState& layer, bool left) {
    const Side& side = left ? layer.left : layer.right;
    if (!side.basis.exists()) return;
    const unsigned n = left ? layer.units : layer.width;
    add({ridge, n, n, side.scatter, {}, cosines_});
    multiply(product, turned_, side.basis, cosines_, n, n, n);
    add({orthonormalise, n, n, turned_});
    multiply(product_with_transposed, cosines_, turned_, side.basis, n, n, n);
    copy(side.basis, turned_, n, n);
    for (const Matrix averages : {layer.mean, layer.square}) {
      if (averages == layer.square) add({square, n, n, cosines_, {}, cosines_});
      if (left) {
        multiply(product, rotated_, cosines_, averages, layer.units, layer.width, n);
      } else {
        multiply(product_with_transposed, rotated_, averages, cosines_, layer.units, layer.width,
                 n);
      }
      copy(averages, rotated_, layer.units, layer.width);
    }
  }

  void step_layer(size_t l) {
    const LayerState& layer = layers_[l];
    const unsigned units = layer.units;
    const unsigned width = layer.width;
    const Matrix scales = scales_of(l);
    const Matrix P = layer.left.basis;
    const Matrix Q = layer.right.basis;
    Matrix G = gradients_[l];
    if (scales.exists()) add({scale_gradient, units, width, G, layer.weights, scale_gradient_});
    add({mask_gradient, units, width, G, layer.mask, scales, layer.fisher});
    if (scales.exists() && units > 0) {
      adam(scale_gradient_, scales.at(1), scales.at(2), 1, width);
      add({step_scales, 1, width, scale_gradient_, scales});
    }
    only(if_observing, 0, [&] {
      if (P.exists()) {
        multiply(product_with_transposed, layer.left.scatter, G, G, units, units, width,
                 Finish::observe);
      }
      if (Q.exists()) {
        multiply(product_of_transposed, layer.right.scatter, G, G, width, width, units,
                 Finish::observe);
      }
    });
    for (unsigned iteration = 0; iteration < kMostPowerIterations; ++iteration) {
      only(if_turning, iteration, [&] {
        turn(layer, true);
        turn(layer, false);
      });
    }
    Matrix spare = rotated_;
    const auto rotate = [&](Operation operation, Matrix a, Matrix b, unsigned inner) {
      multiply(operation, spare, a, b, units, width, inner);
      std::swap(G, spare);
    };
    if (P.exists()) rotate(product, P, G, units);
    if (Q.exists()) rotate(product_with_transposed, G, Q, width);
    adam(G, layer.mean, layer.square, units, width);
    if (P.exists()) rotate(product_of_transposed, P, G, units);
    if (Q.exists()) rotate(product, G, Q, width);
    add({step_weights, units, width, G, layer.weights, layer.mask});
    fold_layer(l);
  }

  const StateLayout& state_;
  const std::vector<LayerState>& layers_;
  bool wide_;
  unsigned tile_ = 0;
  Program program_;
  Allotment scratch_{0};
  /// What each layer reads, and then the outputs: a row for each signal, a column for each row.
  std::vector<Matrix> signals_;
  /// With the scales folded in.
  std::vector<Matrix> weights_;
  std::vector<Matrix> gradients_;
  Matrix pulls_;
  Matrix losses_;
  Matrix block_sums_;
  Matrix scale_gradient_;
  Matrix segment_sums_;
  Matrix curve_pulls_;
  Matrix positions_;
  Matrix rotated_;
  Matrix turned_;
  Matrix cosines_;
  Matrix raw_;
};

}  // namespace

StateLayout::StateLayout(const CurvedNetwork& network, const Schedule* schedule)
    : curves(narrow(network.curves.size())) {
  Allotment state(Matrix::kState);
  const auto take_for_each = [&](Matrix LayerState::*matrix) {
    for (LayerState& layer : layers) layer.*matrix = state.take(layer.units, layer.width);
  };
  for (const PlacedLayer& layer : network.network.shape.layers()) {
    layers.push_back({static_cast<unsigned>(narrow(layer.units)),
                      static_cast<unsigned>(narrow(layer.width)), layer.activation});
  }
  for (const InputCurve& each : network.curves)
    segments += narrow(divide_up(each.curve.knots.size() - 1, kSegmentBins));
  take_for_each(&LayerState::weights);
  if (schedule != nullptr) take_for_each(&LayerState::fisher);
  if (schedule != nullptr && schedule->scale_rate != 0)
    scales = state.take_rows(3, layers[0].width);
  bins = state.take_rows(kBinRows, size_t{segments} * kSegmentBins);
  report_end = bins.at(kKnots).offset - Matrix::kState;
  if (schedule != nullptr) {
    take_for_each(&LayerState::mask);
    masks_end = state.used();
    take_for_each(&LayerState::mean);
    take_for_each(&LayerState::square);
    const auto side = [&](unsigned n) {
      const bool wanted = schedule->preconditioned && n <= kLongestBasis;
      return wanted ? Side{state.take(n, n), state.take(n, n)} : Side{};
    };
    for (LayerState& layer : layers) {
      layer.left = side(layer.units);
      layer.right = side(layer.width);
    }
  }
  size = state.used();
}

unsigned Program::shared_end(size_t room) const {
  return *(std::ranges::upper_bound(scratch_ends, room) - 1);
}

Program training_program(const StateLayout& state, size_t batch_rows, bool wide) {
  return Writer(state, batch_rows, wide).training();
}

Program prediction_program(const StateLayout& state) {
  constexpr size_t kRowsPerStep = 128;
  return Writer(state, kRowsPerStep, false).prediction();
}

}  // namespace growmlp::cuda
