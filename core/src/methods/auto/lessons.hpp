#pragma once

#include "methods/auto/ensemble.hpp"

namespace growmlp::automatic {

/// A teacher: scaled targets or logits, for the rows of a predictor.
using Labeller = std::function<std::vector<double>(Predictor&)>;

/// Turns logits into probabilities, and leaves a regression's outputs as they are.
std::vector<double> as_answers(std::vector<double> outputs, const Schema& schema);

/// How far a network is from the teacher.
struct Gap {
  /// The mean squared difference, or the divergence of the probabilities.
  double loss = 0;
  /// As users measure it, with the teacher's answers for the truth.
  double error = 0;
  /// For classes: how many more mistakes it makes, if the teacher's probabilities are right.
  double added_mistakes = 0;
};

/// A teacher's answers for the rows that students train on, and for others that only judge them.
/// Agreement with a teacher has little noise, so it ranks students far better than held-out rows
/// do.
class Lessons {
 public:
  Lessons(Session& session, const Schema& schema, const Split& split, const Labeller& teacher);

  const Schema& schema() const { return schema_; }
  Engine& engine() { return training_->engine(schema_); }
  std::span<const double> answers() const { return answers_; }
  Gap gap_of(const CurvedNetwork& network);

 private:
  const Schema& schema_;
  std::optional<Predictor> training_;
  std::vector<double> answers_;
  std::optional<Predictor> unseen_;
  std::vector<double> unseen_answers_;
};

}  // namespace growmlp::automatic
