#include "windows/known_windows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace growmlp {
namespace {

using Whole = std::vector<std::int32_t>;
using Reals = std::vector<double>;
/// Each class's windows.
using Classes = std::map<size_t, std::vector<Whole>>;

/// A standard deviation within a class, as a place.
constexpr double kDeviationPlaces = 32;
constexpr size_t kDirections = 6;
/// The share of held-out windows that the radii take in.
constexpr double kInsideShare = 0.97;

Whole place_of(const KnownWindows& known, std::span<const std::int32_t> features) {
  const auto limited = [](std::int32_t place) {
    return std::clamp(place, -kMostPlace, kMostPlace);
  };
  Whole place;
  for (size_t k = 0; k < known.centres.size(); ++k)
    place.push_back(limited((features[k] - known.centres[k]) * known.scales[k] >> kScaleShift));
  for (const Whole& direction : known.directions) {
    const std::int32_t along =
        std::inner_product(place.begin(), place.end(), direction.begin(), 0) >> kDirectionShift;
    for (size_t k = 0; k < place.size(); ++k)
      place[k] = limited(place[k] - (along * direction[k] >> kDirectionShift));
  }
  return place;
}

std::int32_t distance_between(const Whole& a, const Whole& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0, std::plus{},
                            [](std::int32_t x, std::int32_t y) { return std::abs(x - y); });
}

/// The least over the classes, in their radii.
double nearest_distance(const KnownWindows& known, std::span<const std::int32_t> features) {
  const Whole place = place_of(known, features);
  double least = INFINITY;
  for (size_t c = 0; c < known.radii.size(); ++c) {
    least = std::min(
        least, distance_between(place, known.prototypes[c]) / static_cast<double>(known.radii[c]));
  }
  return least;
}

double quantile_of(Reals values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

Reals centre_of(std::span<const Whole> rows) {
  Reals centre(rows[0].size());
  for (const Whole& row : rows) {
    for (size_t k = 0; k < row.size(); ++k) centre[k] += row[k] / static_cast<double>(rows.size());
  }
  return centre;
}

Whole rounded(const Reals& values) {
  Whole whole;
  for (const double value : values) whole.push_back(static_cast<std::int32_t>(std::lround(value)));
  return whole;
}

/// The mean products of the windows' distances from their own class's centre.
std::vector<Reals> scatter_within(const Classes& classes, size_t windows) {
  const size_t count = classes.begin()->second[0].size();
  std::vector scatter(count, Reals(count));
  for (const auto& [label, rows] : classes) {
    const Reals centre = centre_of(rows);
    for (const Whole& row : rows) {
      for (size_t i = 0; i < count; ++i) {
        const double own = (row[i] - centre[i]) / static_cast<double>(windows);
        for (size_t j = 0; j < count; ++j) scatter[i][j] += own * (row[j] - centre[j]);
      }
    }
  }
  return scatter;
}

/// The leading eigenvectors, by power iteration. Each is so long that taking it out of a place
/// leaves as much variance along it as the other directions have.
std::vector<Whole> widest_directions(std::vector<Reals> scatter) {
  constexpr size_t kIterations = 60;
  const size_t count = scatter.size();
  std::vector<std::pair<double, Reals>> found;
  while (found.size() < std::min(kDirections, count / 4)) {
    Reals vector = *std::ranges::max_element(scatter, {}, [](const Reals& row) {
      return std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
    });
    double variance = 1;
    for (size_t i = 0; i < kIterations && variance > 0; ++i) {
      Reals next;
      for (const Reals& row : scatter)
        next.push_back(std::inner_product(row.begin(), row.end(), vector.begin(), 0.0));
      variance = std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0));
      for (size_t k = 0; k < count && variance > 0; ++k) vector[k] = next[k] / variance;
    }
    if (!(variance > 0)) break;
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = 0; j < count; ++j) scatter[i][j] -= variance * vector[i] * vector[j];
    }
    found.emplace_back(variance, std::move(vector));
  }
  double rest = 0;
  for (size_t k = 0; k < count; ++k)
    rest += scatter[k][k] / static_cast<double>(count - found.size());
  std::vector<Whole> directions;
  for (auto& [variance, vector] : found) {
    const double taken = 1 - std::sqrt(std::clamp(rest / variance, 0.0, 1.0));
    for (double& entry : vector) entry *= INT8_MAX * std::sqrt(taken);
    directions.push_back(rounded(vector));
  }
  return directions;
}

/// From all the folds but one. The radii are typical distances.
KnownWindows known_without(std::span<const Whole> windows, const WindowTargets& targets,
                           size_t fold) {
  Classes classes;
  std::vector<Whole> all;
  for (size_t w = 0; w < windows.size(); ++w) {
    if (targets.folds[w] != fold)
      classes[targets.classes[w]].push_back(all.emplace_back(windows[w]));
  }
  if (all.empty()) return {};
  KnownWindows known{rounded(centre_of(all))};
  std::vector<Reals> scatter = scatter_within(classes, all.size());
  const std::vector<Reals> whole = scatter_within({{0, all}}, all.size());
  for (size_t k = 0; k < scatter.size(); ++k) {
    const double deviation = std::sqrt(scatter[k][k]) + 0.05 * std::sqrt(whole[k][k]);
    known.scales.push_back(static_cast<std::int32_t>(std::lround(
        std::clamp<double>(std::ldexp(kDeviationPlaces, kScaleShift) / deviation, 1, INT16_MAX))));
  }
  for (size_t i = 0; i < scatter.size(); ++i) {
    for (size_t j = 0; j < scatter.size(); ++j) scatter[i][j] *= known.scales[i] * known.scales[j];
  }
  known.directions = widest_directions(std::move(scatter));
  std::vector<Reals> distances;
  Reals pooled;
  for (auto& [label, rows] : classes) {
    for (Whole& row : rows) row = place_of(known, row);
    const Whole& prototype = known.prototypes.emplace_back(rounded(centre_of(rows)));
    Reals& own = distances.emplace_back();
    for (const Whole& row : rows)
      own.push_back(pooled.emplace_back(distance_between(row, prototype)));
  }
  // Halfway to the pooled one, since a class may have few recordings.
  const double usual = quantile_of(pooled, 0.5);
  for (const Reals& own : distances)
    known.radii.push_back(1 + static_cast<std::int32_t>(std::sqrt(quantile_of(own, 0.5) * usual)));
  return known;
}

}  // namespace

KnownWindows find_known_windows(std::span<const std::vector<std::int16_t>> values,
                                const WindowTargets& targets) {
  std::vector<Whole> windows(targets.folds.size());
  for (const std::vector<std::int16_t>& feature : values) {
    for (size_t w = 0; w < windows.size(); ++w) windows[w].push_back(feature[w]);
  }
  Reals distances;
  for (size_t fold = 0; fold < kWindowFolds; ++fold) {
    const KnownWindows own = known_without(windows, targets, fold);
    for (size_t w = 0; w < windows.size() && !own.radii.empty(); ++w) {
      if (targets.folds[w] == fold) distances.push_back(nearest_distance(own, windows[w]));
    }
  }
  KnownWindows known = known_without(windows, targets, kWindowFolds);
  const double factor = distances.empty() ? 2 : std::max(quantile_of(distances, kInsideShare), 1.0);
  for (std::int32_t& radius : known.radii)
    radius = static_cast<std::int32_t>(std::min<double>(factor * radius, INT32_MAX));
  return known;
}

bool is_outside(const KnownWindows& known, std::span<const std::int32_t> features) {
  return nearest_distance(known, features) > 1;
}

}  // namespace growmlp
