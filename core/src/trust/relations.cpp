#include "trust/relations.hpp"

#include <algorithm>
#include <numeric>

#include "engine/threads.hpp"
#include "features/encoding.hpp"
#include "features/scaling.hpp"
#include "table/cells.hpp"
#include "trust/signals.hpp"
#include "validation/sample.hpp"

namespace growmlp {
namespace {

/// A column's sample.
struct SampledColumn {
  std::string name;
  std::vector<double> values;
  /// The rows that have a value, in rising order of it.
  std::vector<size_t> order{};
};

/// Through the means of runs of rows along `by`, and straight on to its ends. Empty if it has one
/// value.
Curve smoothed(const SampledColumn& by, std::span<const double> values) {
  constexpr size_t kMostRuns = 24;
  const size_t length = std::max<size_t>(by.order.size() / kMostRuns, 12);
  Curve curve;
  double x = 0;
  double y = 0;
  double count = 0;
  for (size_t i = 0; i < by.order.size(); ++i) {
    const size_t row = by.order[i];
    if (!std::isnan(values[row]))
      std::tie(x, y, count) = std::tuple(x + by.values[row], y + values[row], count + 1);
    const size_t left = by.order.size() - 1 - i;
    // Runs are shorter near the ends, where values lie far apart.
    const size_t wanted = std::min(length, std::max<size_t>(std::min(i, left) / 2, 3));
    const bool ends = left == 0 || (count >= static_cast<double>(wanted) &&
                                    by.values[by.order[i + 1]] > by.values[row]);
    if (!ends || count == 0) continue;
    if (curve.knots.empty() || x / count > curve.knots.back()) {
      curve.knots.push_back(x / count);
      curve.heights.push_back(y / count);
    }
    x = y = count = 0;
  }
  if (curve.knots.size() < 2) return {};
  const auto extend = [&](size_t end, size_t inner, double knot) {
    curve.heights[end] += (knot - curve.knots[end]) * (curve.heights[end] - curve.heights[inner]) /
                          (curve.knots[end] - curve.knots[inner]);
    curve.knots[end] = knot;
  };
  extend(0, 1, std::min(by.values[by.order.front()], curve.knots.front()));
  extend(curve.knots.size() - 1, curve.knots.size() - 2,
         std::max(by.values[by.order.back()], curve.knots.back()));
  return curve;
}

/// The shares of the sample that keep within one relation, and within all.
constexpr double kWithinOne = 0.99;
constexpr double kWithinAll = 0.992;

/// Of those that are not NaN.
double quantile(std::vector<double> values, double share) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return NAN;
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

/// The column as it is, from 0 to 1.
Curve plain_scale(const SampledColumn& column) {
  return {{column.values[column.order.front()], column.values[column.order.back()]}, {0, 1}};
}

/// About its ranks, which suit a column whose scatter grows with its size.
Curve rank_scale(const SampledColumn& column) {
  constexpr size_t kSteps = 16;
  Curve curve;
  for (size_t step = 0; step <= kSteps; ++step) {
    const double value = column.values[column.order[(column.order.size() - 1) * step / kSteps]];
    if (step > 0 && value == curve.knots.back()) continue;
    curve.knots.push_back(value);
    curve.heights.push_back(static_cast<double>(step) / kSteps);
  }
  return curve;
}

/// A relation, and the share of rows that would break it if they took the column from another row.
struct Candidate {
  Relation relation;
  double power = 0;
};

/// An additive model of one column, by backfitting.
class RelationSearch {
 public:
  RelationSearch(const SampledColumn& column, Curve scale)
      : column_(column), scale_(std::move(scale)) {
    for (const double value : column.values) scaled_.push_back(scale_(value));
    rest_ = scaled_;
  }

  /// The mean square that is left, if this column joined the terms.
  double left_with(const SampledColumn& by) const {
    constexpr size_t kMostPairs = 400;
    constexpr double kFewestPairs = 8;
    // Half the squared differences of neighbours estimate it, with no curve to fit.
    double squares = 0;
    double count = 0;
    for (size_t i = 1; i < by.order.size(); i += 1 + by.order.size() / kMostPairs) {
      const double gap = rest_[by.order[i]] - rest_[by.order[i - 1]];
      if (!std::isnan(gap))
        std::tie(squares, count) = std::pair(squares + gap * gap / 2, count + 1);
    }
    return count > kFewestPairs ? squares / count : INFINITY;
  }

  void add(const SampledColumn& by) {
    constexpr size_t kPasses = 8;
    terms_.emplace_back(&by, Curve{});
    for (size_t pass = 0; pass < (terms_.size() > 1 ? kPasses : 1); ++pass) {
      for (auto& [own, curve] : terms_) {
        shift(*own, curve, 1);
        curve = smoothed(*own, rest_);
        shift(*own, curve, -1);
      }
    }
  }

  Candidate candidate() const {
    // An exact relation still allows for the rounding of its cells.
    constexpr double kRounding = 0.002;
    Relation relation{{{column_.name, scale_}}};
    double heights = 0;
    for (auto [own, curve] : terms_) {
      if (curve.knots.empty() ||
          !std::isfinite(std::reduce(curve.heights.begin(), curve.heights.end())))
        return {};
      for (double& height : curve.heights) height = -height;
      heights += static_cast<double>(curve.heights.size());
      relation.terms.emplace_back(own->name, std::move(curve));
    }
    std::vector<double> misses;
    for (const double miss : rest_) {
      if (!std::isnan(miss)) misses.push_back(std::abs(miss));
    }
    const auto rows = static_cast<double>(misses.size());
    if (rows <= 2 * heights) return {};
    // New rows miss by more than those that were fitted.
    relation.tolerance =
        quantile(misses, kWithinOne) * std::sqrt((rows + heights) / (rows - heights)) + kRounding;
    double broken = 0;
    for (size_t row = 1; row < rest_.size(); ++row)
      broken += std::abs(rest_[row] - scaled_[row] + scaled_[row - 1]) > relation.tolerance ? 1 : 0;
    return {std::move(relation), broken / static_cast<double>(rest_.size())};
  }

 private:
  void shift(const SampledColumn& by, const Curve& curve, double sign) {
    for (size_t row = 0; row < rest_.size() && !curve.knots.empty(); ++row)
      rest_[row] += sign * curve(by.values[row]);
  }

  const SampledColumn& column_;
  Curve scale_;
  std::vector<double> scaled_;
  std::vector<double> rest_;
  std::vector<std::pair<const SampledColumn*, Curve>> terms_;
};

std::optional<Relation> relation_of(const SampledColumn& column,
                                    std::span<const SampledColumn> all) {
  constexpr size_t kMostTerms = 3;
  constexpr double kLeastPower = 0.35;
  // A longer relation must catch this share of what the best so far lets through.
  constexpr double kLeastGain = 0.15;
  Candidate best;
  for (const Curve& scale : {plain_scale(column), rank_scale(column)}) {
    RelationSearch search(column, scale);
    std::vector<const SampledColumn*> unused;
    for (const SampledColumn& each : all) {
      if (&each != &column) unused.push_back(&each);
    }
    for (size_t terms = 0; terms < kMostTerms && !unused.empty(); ++terms) {
      std::vector<double> left(unused.size());
      std::ranges::transform(unused, left.begin(),
                             [&](auto* each) { return search.left_with(*each); });
      const auto next = unused.begin() + (std::ranges::min_element(left) - left.begin());
      search.add(**next);
      unused.erase(next);
      Candidate own = search.candidate();
      if (own.power > std::max(kLeastPower, best.power + kLeastGain * (1 - best.power)))
        best = std::move(own);
    }
  }
  return best.power > 0 ? std::optional(best.relation) : std::nullopt;
}

/// Widens all tolerances alike, until few rows break any.
void widen_together(std::vector<Relation>& relations, const Table& sample) {
  std::vector<double> worst(sample.rows());
  for (const Relation& relation : relations) {
    const std::vector<double> misses = misses_of(relation, sample);
    for (size_t row = 0; row < worst.size(); ++row)
      worst[row] = std::fmax(worst[row], misses[row] / relation.tolerance);
  }
  const double factor = std::max(1.0, quantile(worst, kWithinAll));
  for (Relation& relation : relations) relation.tolerance *= factor;
}

}  // namespace

std::vector<Relation> find_relations(const Schema& schema, const Table& table, size_t threads) {
  constexpr size_t kFewestRows = 50;
  constexpr size_t kSampleRows = 2000;
  constexpr size_t kMostColumns = 64;
  Table sample = draw_sample({}, table, kSampleRows, Random(0)).table;
  // Rows that tie in a column must not be neighbours for any other reason.
  std::vector<size_t> shuffled(sample.rows());
  std::iota(shuffled.begin(), shuffled.end(), 0);
  Random(0).shuffle(std::span(shuffled));
  sample = sample.select(shuffled);
  std::vector<SampledColumn> columns;
  for (const ColumnEncoding& each : column_encodings(schema.inputs)) {
    if (each.numbers == 0 || each.variables[0].spread == 0 || columns.size() == kMostColumns)
      continue;
    SampledColumn column{each.name(), numbers_in(sample, each.name())};
    for (size_t row = 0; row < sample.rows(); ++row) {
      if (!std::isnan(column.values[row])) column.order.push_back(row);
    }
    std::ranges::stable_sort(column.order, {}, [&](size_t row) { return column.values[row]; });
    if (column.order.size() >= kFewestRows &&
        std::isnormal(column.values[column.order.back()] - column.values[column.order.front()]))
      columns.push_back(std::move(column));
  }
  std::vector<std::optional<Relation>> found(columns.size());
  parallel_for(threads, columns.size(),
               [&](size_t c, size_t /*thread*/) { found[c] = relation_of(columns[c], columns); });
  std::vector<Relation> relations;
  for (std::optional<Relation>& relation : found) {
    if (relation) relations.push_back(std::move(*relation));
  }
  widen_together(relations, sample);
  return relations;
}

std::vector<double> misses_of(const Relation& relation, const Table& table) {
  std::vector<double> sums(table.rows());
  for (const auto& [name, curve] : relation.terms) {
    if (!table.cells().position(name)) return std::vector<double>(table.rows(), NAN);
    const std::vector<double> values = numbers_in(table, name);
    for (size_t row = 0; row < sums.size(); ++row) sums[row] += curve(values[row]);
  }
  for (double& sum : sums) sum = std::abs(sum);
  return sums;
}

}  // namespace growmlp
