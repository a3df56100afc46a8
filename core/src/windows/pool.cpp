#include "windows/pool.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace growmlp {
namespace {

using Kind = WindowFeature::Kind;

/// A channel is paired with so many of those before it.
constexpr size_t kMostPartners = 8;

/// `parts` such segments would fill the window. Finer ones get fewer kinds of feature.
void add_features_of(WindowFeature segment, size_t parts, std::vector<WindowFeature>& pool) {
  const auto add = [&](Kind kind) -> WindowFeature& {
    segment.kind = kind;
    return pool.emplace_back(segment);
  };
  add(Kind::mean);
  if (segment.count < 4) return;
  if (parts <= 4) {
    add(Kind::least);
    add(Kind::greatest);
  }
  if (segment.count >= 8 || parts == 1) {
    add(Kind::deviation);
    add(Kind::filter_size).taps = {1, -1};
  }
  if (segment.count >= 16) add(Kind::crossings);
  for (size_t gap = 1; gap <= std::min(segment.channel, kMostPartners) && parts <= 2; ++gap)
    add(Kind::agreement).other_channel = segment.channel - gap;
  const auto add_bands = [&](size_t frame, size_t stride, size_t most_cycles) {
    for (size_t cycles = 1; cycles <= most_cycles && 3 * frame * stride <= 2 * segment.count;
         ++cycles) {
      WindowFeature& band = add(Kind::band);
      std::tie(band.cycles, band.frame, band.stride) = std::tie(cycles, frame, stride);
    }
  };
  for (size_t frame = 8; frame <= kTurn && parts <= 8; frame *= 2) add_bands(frame, 1, frame / 2);
  // Slower waves, in every few samples.
  for (size_t stride = 4; stride < segment.count && parts <= 2; stride *= 2)
    add_bands(32, stride, 6);
}

/// Taps that add up to zero, at gaps of any length, as in MiniRocket.
WindowFeature random_filter(const Windowing& windowing, Random& random) {
  const std::array<std::vector<int>, 4> kinds{
      {{1, -1}, {2, -1, -1}, {1, 1, -1, -1}, {2, 2, -1, -1, -1, -1}}};
  constexpr std::array<size_t, 4> kParts{1, 1, 2, 4};
  const size_t parts = kParts.at(random.below(kParts.size()));
  WindowFeature filter{.kind = random.below(3) == 0 ? Kind::filter_share : Kind::filter_size,
                       .channel = random.below(windowing.channels.size()),
                       .first = windowing.length * random.below(2 * parts - 1) / (2 * parts),
                       .count = windowing.length / parts,
                       .taps = kinds.at(random.below(kinds.size()))};
  random.shuffle(std::span(filter.taps));
  if (filter.taps.size() == 2) filter.taps = kinds[0];
  const double longest =
      0.75 * static_cast<double>(filter.count) / static_cast<double>(filter.taps.size() - 1);
  filter.stride = static_cast<size_t>(std::pow(1 + longest, random.uniform()));
  return filter;
}

}  // namespace

std::vector<WindowFeature> feature_pool(const Windowing& windowing, size_t most, Random random) {
  constexpr size_t kFilters = 100;
  const size_t length = windowing.length;
  std::vector<WindowFeature> pool;
  for (size_t parts = 1; parts <= std::min<size_t>(16, length / 2); parts *= 2) {
    // Coarse segments also start halfway through each other.
    const size_t places = parts <= 4 ? 2 * parts : parts;
    for (size_t place = 0; place + places / parts <= places; ++place) {
      for (size_t c = 0; c < windowing.channels.size(); ++c) {
        add_features_of({.channel = c, .first = length * place / places, .count = length / parts},
                        parts, pool);
      }
    }
  }
  for (size_t k = 0; k < kFilters; ++k) {
    WindowFeature filter = random_filter(windowing, random);
    if (filter.count >= 2 * filter.taps.size()) pool.push_back(std::move(filter));
  }
  if (pool.size() > most) {
    // Those of the whole window come first, and go last.
    const auto rest = std::stable_partition(
        pool.begin(), pool.end(),
        [&](const WindowFeature& each) { return each.count == length && each.frame <= 16; });
    random.shuffle(std::span(rest, pool.end()));
    random.shuffle(std::span(pool.begin(), rest));
    pool.resize(most);
  }
  std::set<std::string> names;
  for (WindowFeature& feature : pool) feature.name = name_of(feature, windowing);
  std::erase_if(pool, [&](const WindowFeature& each) { return !names.insert(each.name).second; });
  return pool;
}

}  // namespace growmlp
