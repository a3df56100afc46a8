// What a back end computes. docs/criterion.md has the formulas.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "growmlp/criterion.hpp"
#include "growmlp/loss.hpp"
#include "growmlp/network.hpp"
#include "growmlp/rows.hpp"

namespace growmlp {

enum class Precision : std::uint8_t {
  float64,
  /// States in float32, their sums added up in float64 tile by tile, and solves in float64. The
  /// criterion then needs a ridge of kLeastMixedRidge. The reference always uses float64.
  mixed,
};

struct Request {
  Objective objective = Objective::criterion;
  bool gradient = true;
  /// Also measure the loss on the rows that each fold holds out.
  bool held_out = false;
  /// This many layers, from the first, get a gradient of zero.
  size_t frozen_layers = 0;
  Precision precision = Precision::float64;
};

/// The least ridge that keeps the scatter of repeated and saturated units positive definite.
inline constexpr double kLeastRidge = 1e-12;
inline constexpr double kLeastMixedRidge = 1e-6;

struct Penalties {
  /// Multiplies the output layer's squared weights. Biases are never penalised.
  double ridge = kLeastRidge;
  /// Multiplies the hidden layers' squared weights.
  double decay = 0;
};

struct Losses {
  /// The weighted mean over training rows, plus the penalties. NaN if the member failed.
  double training = NAN;
  /// The weighted mean over held-out rows, if asked for. Zero if there are none.
  double held_out = 0;
  /// J = tr(C'A), for the criterion objective.
  double criterion = 0;

  bool failed() const { return !std::isfinite(training); }
};

/// One of a batch of networks that share an architecture and a data set.
struct Member {
  /// Evaluating the criterion overwrites the output layer with the read-out that it solved for.
  std::span<double> weights;
  const Fold* fold = nullptr;
  Penalties penalties{};
  /// As long as `weights`, if a gradient is asked for. Zero for a solved read-out.
  std::span<double> gradient{};
  Losses losses{};
};

/// One of the units given to `Engine::screen`, and how far it would lower the loss.
struct RankedUnit {
  size_t index = 0;
  double gain = 0;
};

/// Blocks of equations for dependence identification, and what it means to match a row.
struct CoverRequest {
  /// The blocks in turn, all of one size. An equation is 1, the inputs, then one aim per target.
  std::span<const double> equations;
  size_t blocks = 0;
  /// For each row, 1 if it may still be matched.
  std::span<const std::uint8_t> unmarked;
  /// A row is matched if each unit's state is closer than this to the row's target.
  double tolerance = 0;
  Activation activation = Activation::linear;
};

struct Cover {
  /// How many rows each block's units match.
  std::vector<size_t> counts;
  /// The first block with the highest count; its units, one per target; and 1 for its rows.
  size_t best = 0;
  std::vector<double> units;
  std::vector<std::uint8_t> matched;
};

/// Adds up the sums of processes that each hold a share of the rows, and gives all the total.
class Reduction {
 public:
  virtual ~Reduction() = default;
  virtual void sum(std::span<double> values) = 0;
};

/// A quasi-Newton search on the logarithm of each member's training loss.
struct SearchPlan {
  /// The positions of the weights that may change.
  std::span<const size_t> free;
  /// L-BFGS with this many pairs, or BFGS's whole matrix if that is zero.
  size_t memory = 0;
  size_t evaluations = 0;
  /// In mixed precision: a finish in float64 gets this many more, and those left over.
  size_t finish = 0;
  /// A member retires once ten steps lower the value by less than this.
  double tolerance = 0;
  /// Asked every so many steps, if set. Once true, members keep the best that they have.
  std::function<bool()> should_stop{};
};

// See growmlp/population.hpp.
struct CurvedNetwork;
struct Trainee;

/// A data set resident on a back end. Every operation is a sum over rows, a small solve, and
/// perhaps a second sum. A member that fails does not disturb the others. One call at a time.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Sets each member's losses, and its gradient if asked.
  virtual void evaluate(const Architecture& shape, const Request& request,
                        std::span<Member> members) = 0;

  /// Ranks units that could join the last hidden layer by how far each would lower the criterion's
  /// loss. `units` holds an equal number of them for each member in turn, each a bias and weights.
  /// Returns the best `keep` of each member in turn, best first, ties by index. Where a gain
  /// cannot be computed it is minus infinity.
  virtual std::vector<RankedUnit> screen(const Architecture& shape, std::span<const Member> members,
                                         std::span<const double> units, size_t keep) = 0;

  /// How far the criterion's loss rises if the read-out loses a unit of the last hidden layer:
  /// members x units, NaN for a failed member. In a cascade that is not the cost of removing it.
  virtual std::vector<double> drop_costs(const Architecture& shape,
                                         std::span<const Member> members) = 0;

  /// What Gauss-Newton needs of one hidden layer that is neither cascaded nor radial. For each
  /// member in turn, a symmetric matrix: the training rows' mean products of the signals that the
  /// output layer reads, each hidden weight's derivative of its unit's state, and 1.
  virtual std::vector<double> derivative_moments(const Architecture& shape,
                                                 std::span<const Member> members) = 0;

  /// Solves every block for the units of least norm, and matches them against the rows.
  virtual Cover cover(const CoverRequest& request) = 0;

  /// The states of one layer, or the outputs, for every row: rows x units, row-major.
  virtual std::vector<double> forward(const Network& network, size_t layer) = 0;

  /// As `evaluate`, under any criterion. A training loss is the decay's penalty less the criterion,
  /// and the read-out stays as it is.
  virtual void evaluate_criterion(const Architecture& shape, const Request& request,
                                  std::span<Member> members, const LayerCriterion& criterion) = 0;

  /// Takes up to `steps` further minibatch steps for each member. Members need not share an
  /// architecture, and may go on with other rows in another engine of the same back end. Sums do
  /// not pass through the Reduction: processes share out members, not rows.
  virtual void advance(std::span<Trainee> members, size_t steps, Precision precision) = 0;

  /// The outputs for every row: rows x outputs, row-major.
  virtual std::vector<double> outputs(const CurvedNetwork& network, Precision precision) = 0;

  /// The only optional operation. It runs whole searches, for a device that would otherwise wait
  /// for the host at every step, and sets the members' free weights and nothing else. A back end
  /// declines by returning false, as `cpu` always does: `core` then searches through `evaluate`.
  virtual bool minimise(const Architecture& shape, const Request& request,
                        std::span<Member> members, const SearchPlan& plan);
};

class Backend {
 public:
  virtual ~Backend() = default;
  /// "reference", "cpu" or "cuda".
  virtual std::string name() const = 0;
  virtual std::string description() const = 0;
  /// The back end, `rows` and `reduction` must outlive the engine.
  virtual std::unique_ptr<Engine> load(const RowSource& rows, Reduction* reduction) const = 0;
  /// For a GPU, how many bytes of rows an engine could hold just now. The default fit then gives it
  /// a large table whole, and more steps in each call. Zero for any other back end.
  virtual size_t accelerator_bytes() const { return 0; }
};

}  // namespace growmlp
