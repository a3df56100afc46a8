// Minibatch training of many networks at once. docs/training.md has the formulas.
#pragma once

#include <optional>

#include "growmlp/backend.hpp"

namespace growmlp {

struct InputCurve {
  /// Which of the rows' inputs it reads.
  size_t input = 0;
  Curve curve;
};

/// A plain stack of layers, with linear outputs. It reads the rows' inputs, and then each curve.
struct CurvedNetwork {
  Network network;
  std::vector<InputCurve> curves{};
};

/// How one member trains. The rate warms up and then falls in a line to zero. Decays are decoupled:
/// a step shrinks the numbers by the rate times the decay.
struct Schedule {
  size_t steps = 1000;
  size_t batch_rows = 256;
  double rate = 0.01;
  double decay = 0;
  /// Of the curves' rises from knot to knot. Its rate is a multiple of `rate`.
  double curve_rate = 1;
  double curve_decay = 0;
  /// Of a learned factor on each input, which starts at 1. Its rate is a multiple of `rate`.
  double scale_rate = 0;
  /// SOAP: Adam in the eigenvectors of each layer's gradients. If false, Adam itself.
  bool preconditioned = true;
  /// This share of a layer's mean squared gradient is added to each of its own, before dividing.
  double damping = 1e-6;
};

/// What a back end keeps of a member between calls, such as its optimiser's averages.
class TrainingState {
 public:
  virtual ~TrainingState() = default;
  /// Only for a state on a GPU: the steps since its last report, which a failure would lose.
  virtual std::optional<size_t> unreported_steps() const { return std::nullopt; }
};

/// One member of a population. Between calls, its length and its network's mask may be changed.
struct Trainee {
  /// Each call brings it up to date, with the inputs' factors folded into the first layer.
  CurvedNetwork learned;
  Schedule schedule{};
  /// Any but the criterion.
  Objective objective = Objective::squared_error;
  /// Bit i is set if rows of part i are trained on.
  std::uint32_t training_parts = kAllParts;
  /// Decides the order of the rows.
  std::uint64_t seed = 0;
  /// If not empty, rows x outputs that it learns in place of the rows' targets. A back end may keep
  /// a copy, so they must not be changed in place while it trains.
  std::span<const double> teacher_outputs{};
  /// If false, `learned` and `saliency` may lag until its last step, which spares a GPU the copies.
  /// A call with this set brings them up to date, even one of no steps.
  bool reports = true;

  size_t steps_taken = 0;
  /// The mean over the last call's batches. NaN once it has diverged: it then takes no more steps,
  /// and `learned` stays as it was before that call.
  double loss = 0;
  /// For each weight, its square times its gradient's mean square: roughly the cost of pruning it.
  std::vector<double> saliency{};
  /// Released when the member ends.
  std::unique_ptr<TrainingState> state{};

  bool failed() const { return std::isnan(loss); }
  bool running() const { return steps_taken < schedule.steps && !failed(); }
};

}  // namespace growmlp
