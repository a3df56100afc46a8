#include "methods/di/cover.hpp"

#include <algorithm>
#include <numeric>

#include "methods/di/solvers.hpp"

namespace growmlp::di {
namespace {

using Block = std::vector<size_t>;

/// The rows that an engine compares outputs with: V, or D if it applies the activation first.
MemoryRows comparison_rows(const Patterns& patterns, bool after_activation) {
  const MemoryRows& rows = patterns.rows;
  MemoryRows result(rows.inputs(), rows.targets());
  std::vector<double> aims(rows.targets());
  for (size_t row = 0; row < rows.rows(); ++row) {
    for (size_t c = 0; c < aims.size(); ++c) aims[c] = patterns.aim(row, c);
    result.add(rows.inputs_of(row), after_activation ? rows.targets_of(row) : aims);
  }
  return result;
}

/// Moves `count` random items to the front.
void draw_to_front(std::vector<size_t>& items, size_t count, Random& random) {
  for (size_t i = 0; i < count; ++i) std::swap(items[i], items[i + random.below(items.size() - i)]);
}

class Coverer {
 public:
  Coverer(const Patterns& patterns, const DiMethod& method, const Backend& backend, Random random)
      : patterns_(patterns),
        rows_(patterns.rows),
        method_(method),
        random_(random),
        compared_(comparison_rows(patterns, method.tolerance_after)),
        engine_(backend.load(compared_, nullptr)),
        is_unmarked_(rows_.rows(), 1),
        unmarked_(rows_.rows()) {
    std::iota(unmarked_.begin(), unmarked_.end(), 0);
  }

  bool complete() const { return unmarked_.empty(); }

  /// Marks at least one more pattern, and returns the units that cover it.
  std::vector<double> next_units() {
    std::vector<Block> blocks(method_.candidates);
    for (Block& block : blocks) block = draw_block();
    Cover cover = solve_and_match(blocks);
    Block block = blocks[cover.best];
    if (cover.counts[cover.best] == 0) {
      // Equal inputs with different targets would otherwise be drawn for ever.
      block.resize(1);
      cover = solve_and_match({block});
      cover.matched[block[0]] = 1;
    }
    for (const size_t row : unmarked_) {
      if (cover.matched[row] == 0) continue;
      is_unmarked_[row] = 0;
      marked_.push_back(row);
      block.push_back(row);
    }
    std::erase_if(unmarked_, [&](size_t row) { return is_unmarked_[row] == 0; });
    if (!method_.recompute) return cover.units;
    std::ranges::sort(block);
    block.erase(std::unique(block.begin(), block.end()), block.end());
    return solve(method_.solver, equations(block), rows_.inputs() + 1, rows_.targets(),
                 patterns_.activation);
  }

 private:
  Block draw_block() {
    const size_t size = std::min(rows_.inputs() + 1, rows_.rows());
    const size_t fresh = std::min(size, unmarked_.size());
    if (method_.blocks == DiMethod::Blocks::random) draw_to_front(unmarked_, fresh, random_);
    if (method_.blocks == DiMethod::Blocks::nearest) move_neighbours_to_front(fresh);
    draw_to_front(marked_, size - fresh, random_);
    Block block(unmarked_.data(), unmarked_.data() + fresh);
    block.insert(block.end(), marked_.data(), marked_.data() + (size - fresh));
    mix_targets(block);
    return block;
  }

  void move_neighbours_to_front(size_t count) {
    const auto centre = rows_.inputs_of(unmarked_[random_.below(unmarked_.size())]);
    std::vector<std::pair<double, size_t>> distances;
    for (const size_t row : unmarked_) {
      double distance = 0;
      for (size_t k = 0; k < centre.size(); ++k) {
        distance += std::pow(rows_.inputs_of(row)[k] - centre[k], 2);
      }
      distances.emplace_back(distance, row);
    }
    std::ranges::partial_sort(distances, distances.begin() + static_cast<std::ptrdiff_t>(count));
    for (size_t i = 0; i < distances.size(); ++i) unmarked_[i] = distances[i].second;
  }

  /// A block with one target gives a constant unit, which covers a whole class and learns nothing.
  void mix_targets(Block& block) {
    const auto differs = [&](size_t row) {
      return !std::ranges::equal(rows_.targets_of(row), rows_.targets_of(block[0]));
    };
    if (block.size() < 2 || std::ranges::any_of(block, differs)) return;
    std::vector<size_t> others;
    for (size_t row = 0; row < rows_.rows(); ++row) {
      if (differs(row)) others.push_back(row);
    }
    if (!others.empty()) block.back() = others[random_.below(others.size())];
  }

  std::vector<double> equations(const Block& block) const {
    std::vector<double> values;
    for (const size_t row : block) {
      values.push_back(1);
      values.insert(values.end(), rows_.inputs_of(row).begin(), rows_.inputs_of(row).end());
      for (size_t c = 0; c < rows_.targets(); ++c) values.push_back(patterns_.aim(row, c));
    }
    return values;
  }

  /// Units found by another solver reach the engine as the equations "weight k is this".
  std::vector<double> solved_equations(const Block& block) const {
    const size_t unknowns = rows_.inputs() + 1;
    const size_t sides = rows_.targets();
    const auto units =
        solve(method_.solver, equations(block), unknowns, sides, patterns_.activation);
    std::vector<double> values(unknowns * (unknowns + sides));
    for (size_t k = 0; k < unknowns; ++k) {
      double* row = &values[k * (unknowns + sides)];
      row[k] = 1;
      for (size_t c = 0; c < sides; ++c) row[unknowns + c] = units[c * unknowns + k];
    }
    return values;
  }

  Cover solve_and_match(const std::vector<Block>& blocks) {
    const bool factorises = method_.solver == DiMethod::Solver::factorisation;
    std::vector<double> all;
    for (const Block& block : blocks) {
      const std::vector<double> own = factorises ? equations(block) : solved_equations(block);
      all.insert(all.end(), own.begin(), own.end());
    }
    return engine_->cover({all, blocks.size(), is_unmarked_, method_.tolerance,
                           method_.tolerance_after ? patterns_.activation : Activation::linear});
  }

  const Patterns& patterns_;
  const MemoryRows& rows_;
  const DiMethod& method_;
  Random random_;
  MemoryRows compared_;
  std::unique_ptr<Engine> engine_;
  std::vector<std::uint8_t> is_unmarked_;
  std::vector<size_t> unmarked_;
  std::vector<size_t> marked_;
};

}  // namespace

CoveringLayer cover_patterns(const Patterns& patterns, const DiMethod& method,
                             const Backend& backend, size_t most_units, Random random) {
  Coverer coverer(patterns, method, backend, random);
  std::vector<double> units;
  for (size_t blocks = most_units / patterns.rows.targets(); blocks > 0 && !coverer.complete();
       --blocks) {
    const std::vector<double> next = coverer.next_units();
    units.insert(units.end(), next.begin(), next.end());
  }
  return {std::move(units), coverer.complete()};
}

}  // namespace growmlp::di
