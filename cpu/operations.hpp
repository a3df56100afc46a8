#pragma once

#include "team.hpp"

namespace growmlp::cpu {

struct Settings {
  const Kernels& kernels;
  size_t threads;
  size_t kept_bytes;
};

/// The Engine's operations in one precision, as sums over rows around a small solve.
template <class Real>
class Operations {
 public:
  Operations(const RowSource& rows, Reduction* reduction, const Settings& settings,
             const TileKernels<Real>& tile_kernels)
      : team_(rows, reduction, settings.threads, settings.kernels, tile_kernels),
        rows_(rows.rows()),
        kept_bytes_(settings.kept_bytes) {}

  Team<Real>& team() { return team_; }

  void evaluate(const Architecture& shape, const Request& request, std::span<Member> members);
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

  Keeping keep_states(const Architecture& shape);
  void visit(TileWorker<Real>& worker, const Seat<Real>& lead, const Fold& fold, size_t tile,
             size_t next, const Keeping& keeping);
  const double* sum_scatter(const Lead<Real>& lead, const Fold& fold, const ScatterLayout& layout,
                            const Keeping& keeping);
  const double* sum_loss(const Lead<Real>& lead, const Fold& fold, const Request& request,
                         size_t size, const Keeping& keeping);

  Team<Real> team_;
  size_t rows_;
  size_t kept_bytes_;
};

}  // namespace growmlp::cpu
