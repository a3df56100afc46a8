#include "growth/pruning.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp {
namespace {

using Flags = std::vector<std::uint8_t>;

Flags full_mask(const Architecture& shape) {
  return shape.mask().empty() ? Flags(shape.weight_count(), 1) : shape.mask();
}

void set_mask(Network& network, Flags mask) {
  const Architecture& shape = network.shape;
  for (size_t i = 0; i < mask.size(); ++i) network.weights[i] *= mask[i];
  network.shape = {shape.inputs(), {shape.layers().begin(), shape.layers().end()}, std::move(mask)};
}

/// For each signal: whether it changes with the inputs, and whether it also reaches an output.
struct Liveness {
  Flags varies;
  Flags live;

  Liveness(const Architecture& shape, const Flags& mask)
      : varies(shape.signal_count()), live(shape.signal_count()) {
    std::fill_n(varies.begin(), shape.inputs(), 1);
    for (const PlacedLayer& layer : shape.layers()) {
      for (size_t unit = 0; unit < layer.units; ++unit) {
        const std::uint8_t* flags = &mask[layer.row(unit)] + 1;
        std::uint8_t any = 0;
        for (size_t k = 0; k < layer.reads(); ++k) any |= flags[k] & varies[layer.first_read + k];
        varies[layer.first_signal + unit] = any;
      }
    }
    std::ranges::fill(std::span(live).last(shape.output().units), 1);
    for (size_t index = shape.layers().size(); index-- > 0;) {
      const PlacedLayer& layer = shape.layers()[index];
      for (size_t unit = 0; unit < layer.units; ++unit) {
        if (live[layer.first_signal + unit] == 0) continue;
        const std::uint8_t* flags = &mask[layer.row(unit)] + 1;
        for (size_t k = 0; k < layer.reads(); ++k)
          live[layer.first_read + k] |= flags[k] & varies[layer.first_read + k];
      }
    }
  }
};

size_t first_curve_signal(const CurvedNetwork& network) {
  return network.network.shape.inputs() - network.curves.size();
}

size_t count_live(const CurvedNetwork& network, const Flags& mask) {
  const Architecture& shape = network.network.shape;
  const Flags live = Liveness(shape, mask).live;
  size_t count = 0;
  for (const PlacedLayer& layer : shape.layers()) {
    for (size_t unit = 0; unit < layer.units; ++unit) {
      if (live[layer.first_signal + unit] == 0) continue;
      const std::uint8_t* flags = &mask[layer.row(unit)] + 1;
      ++count;
      for (size_t k = 0; k < layer.reads(); ++k) count += flags[k] & live[layer.first_read + k];
    }
  }
  size_t last_input = SIZE_MAX;
  for (size_t c = 0; c < network.curves.size(); ++c) {
    if (live[first_curve_signal(network) + c] == 0) continue;
    const auto& [input, curve] = network.curves[c];
    count += curve.knots.size() * (input == last_input ? 1 : 2);
    last_input = input;
  }
  return count;
}

/// The weights that are not yet pruned, the most salient first. Biases are not among them.
std::vector<size_t> ranked_weights(const Architecture& shape, std::span<const double> saliency) {
  std::vector<size_t> ranked;
  for (const PlacedLayer& layer : shape.layers()) {
    for (size_t i = 0; i < layer.units * layer.width; ++i) {
      if (i % layer.width != 0 && shape.has_weight(layer.offset + i))
        ranked.push_back(layer.offset + i);
    }
  }
  std::ranges::stable_sort(ranked, std::greater{}, [&](size_t i) { return saliency[i]; });
  return ranked;
}

/// The most of `count` that can be kept, where `fits` is true up to some number and then false.
size_t most_that_fit(size_t count, const std::function<bool(size_t)>& fits) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    const size_t middle = (low + high + 1) / 2;
    fits(middle) ? low = middle : high = middle - 1;
  }
  return low;
}

/// The curves of one input, which share their knots, and what each part of them is worth.
class CurveWorth {
 public:
  CurveWorth(const CurvedNetwork& network, size_t first, std::span<const double> saliency,
             std::span<const double> values)
      : first_(first), values_(values) {
    const PlacedLayer& layer = network.network.shape.layers()[0];
    for (size_t c = first;
         c < network.curves.size() && network.curves[c].input == network.curves[first].input; ++c) {
      const Curve& curve = curves_.emplace_back(network.curves[c].curve);
      double sum = 0;
      for (size_t unit = 0; unit < layer.units; ++unit)
        sum += saliency[layer.row(unit) + 1 + first_curve_signal(network) + c];
      const size_t stride = values.size() / kEnoughValues + 1;
      double squares = 0;
      for (size_t i = 0; i < values.size(); i += stride)
        squares += std::pow(curve(values[i]), 2) * static_cast<double>(stride);
      curve_costs_.push_back(sum);
      sensitivities_.push_back(squares > 0 ? sum / squares : 0);
    }
    rank_knots();
  }

  size_t end() const { return first_ + curves_.size(); }

  /// Removes what costs less than `price` for each parameter that it saves.
  void cut(double price, CurvedNetwork& network, Flags& mask) const {
    std::vector<size_t> kept;
    for (size_t knot = 0; knot < knot_costs_.size(); ++knot) {
      if (knot_costs_[knot] >= price * static_cast<double>(1 + curves_.size()))
        kept.push_back(knot);
    }
    const PlacedLayer& layer = network.network.shape.layers()[0];
    for (size_t c = 0; c < curves_.size(); ++c) {
      Curve& curve = network.curves[first_ + c].curve = {};
      for (const size_t knot : kept) {
        curve.knots.push_back(curves_[c].knots[knot]);
        curve.heights.push_back(curves_[c].heights[knot]);
      }
      if (curve_costs_[c] >= price * static_cast<double>(kept.size() + 2)) continue;
      for (size_t unit = 0; unit < layer.units; ++unit)
        mask[layer.row(unit) + 1 + first_curve_signal(network) + first_ + c] = 0;
    }
  }

 private:
  static constexpr size_t kEnoughValues = 500;

  /// The rise in loss if the curves ran straight from `left` to `right`, past `knot`.
  double shortcut_cost(size_t left, size_t knot, size_t right) const {
    const std::vector<double>& x = curves_[0].knots;
    const auto begin = std::ranges::upper_bound(values_, x[left]);
    const auto end = std::ranges::lower_bound(values_, x[right]);
    const std::ptrdiff_t stride = (end - begin) / 32 + 1;
    double reach = 0;
    for (std::ptrdiff_t i = stride / 2; i < end - begin; i += stride) {
      const double foot = x[begin[i] < x[knot] ? left : right];
      reach += std::pow((begin[i] - foot) / (x[knot] - foot), 2) * static_cast<double>(stride);
    }
    const double along = (x[knot] - x[left]) / (x[right] - x[left]);
    double cost = 0;
    for (size_t c = 0; c < curves_.size(); ++c) {
      const std::vector<double>& h = curves_[c].heights;
      cost += sensitivities_[c] * std::pow(h[knot] - std::lerp(h[left], h[right], along), 2);
    }
    return cost * reach;
  }

  /// Removes the cheapest inner knot again and again. A knot costs at least as much as any before
  /// it.
  void rank_knots() {
    knot_costs_.assign(curves_[0].knots.size(), INFINITY);
    std::vector<size_t> left(knot_costs_.size());
    std::iota(left.begin(), left.end(), 0);
    std::vector<double> costs(left.size(), INFINITY);
    const auto update = [&](size_t i) {
      if (i > 0 && i + 1 < left.size()) costs[i] = shortcut_cost(left[i - 1], left[i], left[i + 1]);
    };
    for (size_t i = 0; i < left.size(); ++i) update(i);
    for (double highest = 0; left.size() > 2;) {
      const auto cheapest = std::min_element(costs.begin() + 1, costs.end() - 1) - costs.begin();
      knot_costs_[left[cheapest]] = highest = std::max(highest, costs[cheapest]);
      left.erase(left.begin() + cheapest);
      costs.erase(costs.begin() + cheapest);
      update(cheapest - 1);
      update(cheapest);
    }
  }

  size_t first_;
  std::span<const double> values_;
  std::vector<Curve> curves_;
  /// For each curve, the rise in loss without it, and that for each unit of squared change in it.
  std::vector<double> curve_costs_;
  std::vector<double> sensitivities_;
  std::vector<double> knot_costs_;
};

}  // namespace

size_t live_parameters(const CurvedNetwork& network) {
  return count_live(network, full_mask(network.network.shape));
}

void prune_weights(CurvedNetwork& network, std::span<const double> saliency, size_t budget) {
  const Architecture& shape = network.network.shape;
  const std::vector<size_t> ranked = ranked_weights(shape, saliency);
  const auto keeping = [&](size_t count) {
    Flags mask = full_mask(shape);
    for (const size_t i : std::span(ranked).subspan(count)) mask[i] = 0;
    return mask;
  };
  const size_t kept = most_that_fit(
      ranked.size(), [&](size_t count) { return count_live(network, keeping(count)) <= budget; });
  set_mask(network.network, keeping(kept));
}

void keep_inputs(CurvedNetwork& network, const std::vector<bool>& inputs) {
  if (std::ranges::count(inputs, false) == 0) return;
  const PlacedLayer& layer = network.network.shape.layers()[0];
  Flags mask = full_mask(network.network.shape);
  for (size_t k = 0; k < layer.reads(); ++k) {
    if (inputs[k < inputs.size() ? k : network.curves[k - inputs.size()].input]) continue;
    for (size_t unit = 0; unit < layer.units; ++unit) mask[layer.row(unit) + 1 + k] = 0;
  }
  set_mask(network.network, std::move(mask));
}

void prune_curves(CurvedNetwork& network, std::span<const double> saliency, size_t budget,
                  const InputDistributions& distributions) {
  const std::vector<size_t> ranked = ranked_weights(network.network.shape, saliency);
  if (network.curves.empty() || ranked.empty()) return;
  std::vector<CurveWorth> inputs;
  for (size_t c = 0; c < network.curves.size(); c = inputs.back().end())
    inputs.emplace_back(network, c, saliency, distributions.sorted(network.curves[c].input));
  // The price of a parameter is the saliency of the last weight that stays.
  const auto cut_at = [&](size_t rank) {
    Flags mask = full_mask(network.network.shape);
    for (const CurveWorth& input : inputs) input.cut(saliency[ranked[rank]], network, mask);
    return mask;
  };
  const size_t last = most_that_fit(ranked.size() - 1, [&](size_t rank) {
    Flags mask = cut_at(rank);
    for (const size_t i : std::span(ranked).subspan(rank + 1)) mask[i] = 0;
    return count_live(network, mask) <= budget;
  });
  set_mask(network.network, cut_at(last));
}

CurvedNetwork compacted(const CurvedNetwork& network) {
  const Architecture& shape = network.network.shape;
  const Flags mask = full_mask(shape);
  auto [varies, kept] = Liveness(shape, mask);
  // The rows keep all their inputs, whether or not any is read.
  std::fill_n(kept.begin(), first_curve_signal(network), 1);
  std::vector<double> constants(shape.signal_count());
  propagate(shape, network.network.weights, constants);

  CurvedNetwork result;
  for (size_t c = 0; c < network.curves.size(); ++c) {
    if (kept[first_curve_signal(network) + c] != 0) result.curves.push_back(network.curves[c]);
  }
  std::vector<Layer> layers;
  Flags new_mask;
  std::vector<double>& weights = result.network.weights;
  for (const PlacedLayer& layer : shape.layers()) {
    layers.push_back({0, layer.activation});
    for (size_t unit = 0; unit < layer.units; ++unit) {
      if (kept[layer.first_signal + unit] == 0) continue;
      ++layers.back().units;
      const size_t bias = weights.size();
      weights.push_back(network.network.weights[layer.row(unit)]);
      new_mask.push_back(1);
      for (size_t k = 0; k < layer.reads(); ++k) {
        const size_t signal = layer.first_read + k;
        const size_t place = layer.row(unit) + 1 + k;
        const double weight = network.network.weights[place];
        if (varies[signal] == 0) weights[bias] += weight * constants[signal];
        if (kept[signal] == 0) continue;
        weights.push_back(weight);
        new_mask.push_back(mask[place]);
      }
    }
  }
  result.network.shape = {first_curve_signal(network) + result.curves.size(), layers, new_mask};
  return result;
}

}  // namespace growmlp
