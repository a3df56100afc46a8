#pragma once

#include <vector>

#include "growmlp/backend.hpp"
#include "packed_network.hpp"
#include "scatter.hpp"
#include "tiles.hpp"

namespace growmlp::cpu {

/// One thread's scratch memory, and the steps that it takes on one tile for one member.
template <class Real>
class TileWorker {
 public:
  explicit TileWorker(const TileKernels<Real>& kernels) : kernels_(&kernels) {}

  /// Allocates all that the steps need.
  void prepare(const Architecture& shape);

  /// `states` is where the hidden units' columns are kept, or null for the worker's own scratch.
  void bind(const PackedNetwork<Real>& network, const Tile<Real>& tile, Real* states);
  void weigh_rows(const Fold& fold);
  /// Names the tile that comes next, and where its states are kept, if they are.
  void expect(const Tile<Real>& tile, const Real* states);

  void compute_hidden();
  void compute_outputs();
  const Real* signal(size_t index) const { return signals_[index]; }

  /// `candidates` holds `layout.candidates` units for the last hidden layer.
  void add_scatter(const ScatterLayout& layout, const Real* candidates, double* sums);
  /// `sums` holds the training loss, the held-out loss, then the gradient if it is asked for.
  void add_loss(const Request& request, const Fold& fold, double* sums);

  /// The gradient under a CriterionPull, whose outgoing weights the network has.
  void add_pull(const Request& request, std::span<const Real> mixing, size_t targets,
                double* gradient);

  /// For the upper triangle of `Engine::derivative_moments`.
  void prepare_moments(size_t order);
  void add_moments(double* sums);

 private:
  /// This many columns stay in the first-level cache between two steps.
  static constexpr size_t kGroup = 12;

  const Architecture& shape() const { return network_->shape(); }
  Real* state(size_t signal) const;
  Real* delta(size_t signal) const;
  /// The bias's column of ones, then the signals that a layer reads.
  const Real* const* reads_of(const PlacedLayer& layer);
  void compute_units(const PlacedLayer& layer, const Real* const* reads, size_t fan_in,
                     const Real* weights, size_t count, Real* states);
  void compute_layer(const PlacedLayer& layer);
  /// What `slope_from` takes, for some of a layer's units. It lasts until the next call.
  const Real* kept_for_slopes(const PlacedLayer& layer, size_t first, size_t count);
  void add_gradients(const Request& request, double* gradient);
  void pull_back(size_t layer_index, size_t first, size_t count, Real* deltas);
  void add_last_gradient(size_t layer_index, double* gradient);
  void pull_back_unit(size_t layer_index, size_t unit);
  void add_gradient(const PlacedLayer& layer, double* gradient);

  const TileKernels<Real>* kernels_;
  const PackedNetwork<Real>* network_ = nullptr;
  const Tile<Real>* tile_ = nullptr;
  Real* states_ = nullptr;
  /// Each row's weight where it is trained on, and where it is held out.
  const Real* row_weights_[2] = {};
  bool plain_ = false;
  Lookahead lookahead_;

  Aligned<Real> own_states_;
  Aligned<Real> outputs_;
  Aligned<Real> deltas_;
  Aligned<Real> weighted_;
  Aligned<Real> group_;
  Aligned<Real> spare_;
  Aligned<Real> sums_again_;
  Aligned<Real> derived_;
  std::vector<const Real*> derived_columns_;
  std::vector<const Real*> signals_;
  std::vector<const Real*> delta_columns_;
  std::vector<const Real*> reads_;
  std::vector<const Real*> left_;
  std::vector<const Real*> mixed_;
  const Real* group_columns_[kGroup] = {};
};

}  // namespace growmlp::cpu
