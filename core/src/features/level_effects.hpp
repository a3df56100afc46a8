// What a level does to a target, learned with all other effects and shrunk by how rarely it was
// seen.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace growmlp {

/// A term of an additive model: an effect for each level, which a row's factor multiplies.
struct LevelTerm {
  std::span<const std::uint32_t> codes;
  size_t levels = 1;
  /// If empty, all are 1.
  std::span<const float> factors{};
};

struct LevelEffects {
  std::vector<double> effects;
  /// What each effect adds to twice the log-likelihood.
  std::vector<double> worths;
};

struct AdditiveFit {
  /// One for each term.
  std::vector<LevelEffects> terms;
  /// Each row's target less its answer.
  std::vector<double> residuals;
};

/// Backfits a model with a normal prior on each term's effects, whose variance is the likeliest.
/// It starts from each row's offset. A `logistic` target is 0 or 1, and its effects are log-odds.
/// The time goes with the rows, whatever the number of levels.
AdditiveFit fit_level_effects(std::span<const LevelTerm> terms, std::span<const float> targets,
                              std::span<const float> weights, std::vector<double> offsets,
                              bool logistic);

/// Directions among the inputs, along which a target's slope differs measurably from level to
/// level. `inputs` has a column for each.
std::vector<std::vector<double>> varying_slopes(const LevelTerm& term,
                                                std::span<const std::vector<float>> inputs,
                                                std::span<const double> residuals, size_t most);

}  // namespace growmlp
