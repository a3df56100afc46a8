#pragma once

#include "features/log_target.hpp"
#include "growmlp/population.hpp"
#include "methods/auto/settings.hpp"
#include "validation/held_out.hpp"

namespace growmlp::automatic {

/// What growth needs in order to train a candidate further.
struct GrowthState {
  /// One for each fold, as the criterion left it.
  std::vector<Learner> learners{};
  /// Keeps the learners' folds alive.
  std::shared_ptr<const std::vector<Fold>> folds{};
  /// The weight decay, as a multiple of the noise's variance over the row count.
  double decay = 0;
  /// For regression, the share of a target's variance that is left. For classes, 1.
  double noise = 1;
  /// For the smooth stack: the steps at each decay.
  size_t steps = 0;

  const Architecture& shape() const { return learners[0].network.shape; }
};

/// Networks that were made in one way, and what is expected of them on new rows.
struct Candidate {
  enum class Kind : std::uint8_t {
    constant,
    linear,
    /// Layers that were widened unit by unit, by the paper's criterion.
    grown,
    /// Three narrow layers that Levenberg-Marquardt trains whole, for a small table of little
    /// noise.
    smooth_stack,
    /// Trained in minibatches on the targets.
    recipe,
    /// Boosted trees, which only ever teach.
    trees,
    /// Trained in minibatches on a teacher's answers.
    student,
  };
  /// Its claim to be the result, strongest first.
  enum class Standing : std::uint8_t {
    /// A constant or a linear model that the teacher does not measurably beat.
    sufficient,
    eligible,
    /// Only a point of the curve of size against error, unless the user names an error.
    reserve,
  };

  Kind kind = Kind::constant;
  /// The encoding that its networks read.
  std::shared_ptr<const Schema> schema{};
  /// One for each fold so far, and then any that were trained on all rows. A student has one.
  std::vector<CurvedNetwork> networks{};
  /// The network that stands for them all.
  size_t best = 0;
  /// In the race: its answers for the held-out rows of those folds.
  std::vector<double> outputs{};
  Evaluation held_out{};
  /// Its weight in the blend.
  double share = 0;
  Standing standing = Standing::eligible;

  GrowthState growth{};
  /// For Kind::recipe. `log_target` is set if its networks learned the target's logarithm.
  const Recipe* recipe = nullptr;
  std::shared_ptr<const LogTarget> log_target{};
  /// For Kind::trees, in place of the networks.
  std::vector<std::shared_ptr<const Forest>> forests{};
  /// Networks or forests before this one do not teach, since later ones have learned more rows.
  size_t first_teacher = 0;

  bool comes_from_growth() const { return kind < Kind::recipe; }
  /// Whether it ignores the sizes of large amounts. Those few rows also decide the held-out loss,
  /// so it is kept unless it is measurably behind.
  bool is_steady() const { return recipe != nullptr && recipe->target == Recipe::Target::capped; }
  /// How many networks or forests it has.
  size_t members() const { return networks.size() + forests.size(); }
  /// Erases all but these of them.
  void keep_members(size_t first, size_t count) {
    const auto keep = [&](auto& all) {
      all.erase(all.begin(), all.begin() + std::min(first, all.size()));
      all.resize(std::min(count, all.size()));
    };
    keep(networks);
    keep(forests);
    best = first_teacher = 0;
  }
  double loss() const { return held_out.loss; }
  const Network& network() const { return networks[best].network; }
  size_t units() const { return hidden_units(network().shape); }
  /// These two need the curves to be in the schema, as `candidate_of` leaves them.
  size_t parameters() const { return parameters_of(*schema, network().shape); }
  Model model() const { return {*schema, network()}; }

  static size_t hidden_units(const Architecture& shape) {
    return shape.output().first_signal - shape.inputs();
  }
};

inline Candidate candidate_of(Candidate::Kind kind, Model model, Evaluation expected) {
  return {.kind = kind,
          .schema = std::make_shared<Schema>(std::move(model.schema)),
          .networks = {{std::move(model.network)}},
          .held_out = std::move(expected)};
}

/// Multiplies the output layer's weights and biases, as an inverse temperature does.
inline Network with_outputs_scaled(Network network, double factor) {
  for (double& weight : std::span(network.weights).subspan(network.shape.output().offset))
    weight *= factor;
  return network;
}

}  // namespace growmlp::automatic
