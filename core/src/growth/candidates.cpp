#include <algorithm>
#include <numeric>

#include "engine/contract.hpp"
#include "engine/threads.hpp"
#include "optim/learners.hpp"

namespace growmlp {
namespace {

/// Draws units for one network, with its buffers kept between draws.
class UnitDrawer {
 public:
  UnitDrawer(const RowSource& rows, const Network& network, const Candidates& candidates)
      : rows_(rows),
        network_(network),
        layer_(growing_layer(network.shape)),
        candidates_(candidates),
        signals_(network.shape.signal_count()),
        targets_(rows.targets()) {}

  void draw(Random& random, std::span<double> unit) {
    if (const std::span ranges = candidates_.ranges; !ranges.empty()) {
      for (size_t k = 0; k < unit.size(); ++k)
        unit[k] = random.uniform(-1, 1) * ranges[k < ranges.size() ? k : 0];
      return;
    }
    const double* anchor = signals_of(random.below(rows_.rows())) + layer_.first_read;
    const double length = random.log_uniform(candidates_.shortest, candidates_.longest);
    const std::span<double> weights = unit.subspan(1);
    if (layer_.activation == Activation::radial) {
      // Squared distances grow with the dimension.
      unit[0] =
          std::log(length * length / static_cast<double>(std::max<size_t>(weights.size(), 1)));
      std::copy_n(anchor, weights.size(), weights.begin());
      return;
    }
    for (double& weight : weights) weight = random.normal();
    const double scale = length / std::sqrt(squared_length(unit));
    for (double& weight : weights) weight *= scale;
    unit[0] = -std::inner_product(weights.begin(), weights.end(), anchor, 0.0);
  }

 private:
  const double* signals_of(size_t row) {
    double weight = 0;
    std::uint8_t part = 0;
    rows_.read(row, 1, {1, signals_.data(), targets_.data(), &weight, &part});
    const bool reads_units = layer_.first_read + layer_.width - 1 > rows_.inputs();
    if (reads_units) propagate(network_.shape, network_.weights, signals_);
    return signals_.data();
  }

  const RowSource& rows_;
  const Network& network_;
  const PlacedLayer& layer_;
  const Candidates& candidates_;
  std::vector<double> signals_;
  std::vector<double> targets_;
};

}  // namespace

std::vector<double> draw_unit(const RowSource& rows, const Network& network,
                              const Candidates& candidates, Random& random) {
  check_forward(rows, network, 0);
  std::vector<double> unit(growing_layer(network.shape).width);
  UnitDrawer(rows, network, candidates).draw(random, unit);
  return unit;
}

std::vector<Learner> add_best_units(const Workbench& bench, std::span<const Learner> parents,
                                    const Candidates& candidates, size_t children,
                                    const Random& random) {
  const Architecture& shape = shared_shape(parents);
  const std::vector<Member> members = members_to_read(parents);
  check_batch(bench.rows, shape, members);
  const size_t width = growing_layer(shape).width;
  std::vector<double> units(parents.size() * candidates.count * width);
  const auto unit = [&](size_t parent, size_t index) {
    return std::span(units).subspan((parent * candidates.count + index) * width, width);
  };
  parallel_for_runs(bench.threads, parents.size(), [&](size_t k) {
    Random own = random.fork(shape.signal_count()).fork(k);
    UnitDrawer drawer(bench.rows, parents[k].network, candidates);
    for (size_t j = 0; j < candidates.count; ++j) drawer.draw(own, unit(k, j));
  });

  const bool no_choice = candidates.count == 1 && children == 1;
  const std::vector<RankedUnit> best = no_choice
                                           ? std::vector<RankedUnit>(parents.size())
                                           : bench.engine.screen(shape, members, units, children);
  std::vector<Learner> grown;
  for (size_t i = 0; i < best.size(); ++i) {
    const Learner& parent = parents[i / children];
    grown.push_back({with_unit(parent.network, unit(i / children, best[i].index)), parent.fold,
                     parent.penalties});
  }
  return grown;
}

}  // namespace growmlp
