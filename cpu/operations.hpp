#pragma once

#include "team.hpp"

namespace growmlp::cpu {

struct Settings {
  const Kernels& kernels;
  size_t threads;
  size_t memory;
};

/// The Engine's operations in one precision, as sums over rows around a small solve.
template <class Real>
class Operations {
 public:
  Operations(const RowSource& rows, Reduction* reduction, const Settings& settings,
             const TileKernels<Real>& tile_kernels)
      : team_(rows, reduction, settings.threads, settings.memory / 2, settings.kernels,
              tile_kernels),
        rows_(rows.rows()) {}

  Team<Real>& team() { return team_; }

  size_t tile_bytes() const { return team_.tiles().bytes(); }
  void release_states_over(size_t bytes) {
    if (state_bytes_ <= bytes) return;
    for (Seat<Real>& seat : team_.seats()) seat.kept_states.release();
    state_bytes_ = 0;
  }
  size_t state_bytes() const { return state_bytes_; }

  /// Up to `kept_bytes` of hidden states are kept between the two sums; the rest are computed
  /// twice.
  void evaluate(const Architecture& shape, const Request& request, std::span<Member> members,
                size_t kept_bytes);
  void evaluate_criterion(const Architecture& shape, const Request& request,
                          std::span<Member> members, const LayerCriterion& criterion,
                          size_t kept_bytes);
  /// Members x candidates.
  std::vector<double> gains(const Architecture& shape, std::span<const Member> members,
                            std::span<const double> units, size_t per_member);
  std::vector<double> drop_costs(const Architecture& shape, std::span<const Member> members);
  std::vector<double> derivative_moments(const Architecture& shape,
                                         std::span<const Member> members);
  std::vector<double> forward(const Network& network, size_t layer);

 private:
  /// The hidden states of the first `tiles` tiles are kept from the first sum for the second.
  struct Keeping {
    size_t tiles = 0;
    size_t tile_size = 0;
    /// There is room for only one member's, so all threads work on that one.
    bool one_member_at_a_time = false;

    Real* place(const Seat<Real>& seat, size_t tile) const {
      return tile < tiles ? seat.kept_states.data() + tile * tile_size : nullptr;
    }
  };

  Keeping keep_states(const Architecture& shape, size_t kept_bytes);
  void visit(TileWorker<Real>& worker, const Seat<Real>& lead, const Fold& fold,
             const Tile<Real>& tile, size_t index, size_t next, const Keeping& keeping);
  const double* sum_scatter(const Lead<Real>& lead, const Fold& fold, const ScatterLayout& layout,
                            const Keeping& keeping);
  const double* sum_loss(const Lead<Real>& lead, const Fold& fold, const Request& request,
                         size_t size, const Keeping& keeping);

  Team<Real> team_;
  size_t rows_;
  size_t state_bytes_ = 0;
};

}  // namespace growmlp::cpu
