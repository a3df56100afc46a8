#pragma once

#include "growmlp/dataset.hpp"
#include "growmlp/devices.hpp"
#include "growmlp/training.hpp"

namespace growmlp {

/// One table on one back end, and the steps of growmlp/training.hpp on it, for a language that
/// cannot keep all that they refer to alive. Every learner that it returns is measured.
class GrowthSteps {
 public:
  struct Options {
    Layer layer;
    double decay = 0;
    double validation_share = 0;
    std::uint64_t seed = 0;
  };

  GrowthSteps(const Table& table, const Roles& roles, const Options& options,
              const Hardware& hardware, const WarningHandler& warn);

  /// With no hidden unit.
  Learner start();
  /// The best of some random units, each with its gain.
  std::vector<std::pair<std::vector<double>, double>> screen(const Learner& parent,
                                                             const Candidates& candidates,
                                                             size_t keep);
  Learner add(const Learner& parent, std::span<const double> unit);
  /// Those that share an architecture advance as one batch.
  std::vector<Learner> train(std::vector<Learner> learners, Training training);
  std::vector<Learner> drop_units(const Learner& parent, size_t children);
  std::vector<Learner> drop_weights(const Learner& parent, size_t children);

  /// Empty if no rows are held out.
  std::optional<double> held_out_criterion(const Learner& learner) const;
  Model model(const Learner& learner) const;

 private:
  Learner measured(Learner learner);
  void require_own(const Learner& learner) const;

  Options options_;
  Hardware hardware_;
  Schema schema_;
  Table table_;
  MemoryRows rows_;
  Fold fold_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Engine> engine_;
  Workbench bench_;
  Random random_;
};

}  // namespace growmlp
