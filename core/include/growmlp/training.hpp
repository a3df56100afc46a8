// The steps that growth is made of. Each advances a whole population in one batch.
#pragma once

#include <functional>
#include <optional>

#include "growmlp/backend.hpp"
#include "growmlp/random.hpp"

namespace growmlp {

/// Rows, the engine that holds them, and the threads for the work between its calls.
struct Workbench {
  const RowSource& rows;
  Engine& engine;
  size_t threads = 1;
};

/// A network with what it learns from. Learners that are passed together share an architecture.
struct Learner {
  Network network;
  const Fold* fold = nullptr;
  Penalties penalties{};
  Losses losses{};
};

/// How new units are drawn: a random direction, a log-uniform length, and a bias that puts the
/// hyperplane through a random row. A radial unit is centred on the row.
struct Candidates {
  /// How many are screened for each learner.
  size_t count = 64;
  double shortest = 0.5;
  double longest = 2;
  /// If not empty, a unit's bias and each weight are instead uniform within plus or minus these.
  /// The first also serves any weights past the last.
  std::span<const double> ranges{};
};

enum class Optimiser : std::uint8_t {
  bfgs,
  lbfgs,
  /// Courrieu's evolutionary search, one child at a time.
  evolution,
  /// The same, with half the population's children evaluated in one call.
  batched_evolution,
  /// Gradient descent with momentum.
  momentum,
  /// On the projected Jacobian, for the criterion of one plain layer. A step costs the square of
  /// the weight count, and goes much further where there is little noise.
  levenberg_marquardt,
};

struct Training {
  Objective objective = Objective::criterion;
  Optimiser optimiser = Optimiser::lbfgs;
  /// Each learner's budget.
  size_t evaluations = 200;
  /// Under BFGS and L-BFGS, a learner retires once ten steps lower its loss by less than this
  /// share.
  double tolerance = 1e-4;
  size_t frozen_layers = 0;
  /// Train only this unit of the last hidden layer.
  std::optional<size_t> only_unit{};
  /// Under BFGS and L-BFGS, `mixed` spends most of the budget so, and finishes in float64.
  Precision precision = Precision::float64;

  /// Asked before each step of a gradient search. Once true, learners keep the best that they have.
  std::function<bool()> should_stop{};

  // For momentum, on half the loss.
  double rate = 0.1;
  double momentum = 0.9;

  // For evolution, whose first population draws the unit in training, or the newest, afresh.
  size_t population = 16;
  Candidates candidates{};
  Random random{0};

  /// If set, this is maximised in place of the built-in criterion, which still measures the result.
  /// The tolerance is then absolute. Not for Levenberg-Marquardt.
  LayerCriterion criterion{};
};

/// Sets each learner's losses, the held-out one too. The criterion also sets its read-out.
void measure(const Workbench& bench, std::span<Learner> learners,
             Objective objective = Objective::criterion);

/// Leaves each learner measured, at the best weights that it reached.
void train(const Workbench& bench, std::span<Learner> learners, const Training& training);

/// A random unit that could join the network's last hidden layer.
std::vector<double> draw_unit(const RowSource& rows, const Network& network,
                              const Candidates& candidates, Random& random);

/// Screens candidates, and returns `children` copies of each parent in turn, each with one of the
/// best added. They are neither trained nor measured.
std::vector<Learner> add_best_units(const Workbench& bench, std::span<const Learner> parents,
                                    const Candidates& candidates, size_t children,
                                    const Random& random);

/// Returns `children` copies of the parent, each without one of the units that cost least to lose,
/// cheapest first. They are neither trained nor measured.
std::vector<Learner> drop_cheapest_units(const Workbench& bench, const Learner& parent,
                                         size_t children);

/// Returns up to `children` copies of the parent, each without one of the hidden weights that cost
/// least to lose, cheapest first. They differ in architecture, so each is trained by itself.
std::vector<Learner> drop_cheapest_weights(const Workbench& bench, const Learner& parent,
                                           size_t children);

/// The learner with the least training loss out of each run of `group`.
std::vector<Learner> best_of_each(std::vector<Learner> learners, size_t group);

/// The learner's network, with outputs in the rows' own units and not its fold's.
Network decoded(const Learner& learner);

}  // namespace growmlp
