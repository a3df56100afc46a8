#pragma once

#include "methods/auto/teacher/teacher.hpp"

namespace growmlp::automatic {

/// Turns logits into probabilities, and leaves a regression's outputs as they are.
std::vector<double> as_answers(std::vector<double> outputs, const Schema& schema);

/// A teacher's answers for the rows that students train on, and for others that only judge them.
/// Agreement with a teacher has little noise, so it ranks students far better than held-out rows.
class TransferSet {
 public:
  TransferSet(const Context& context, const Plan& plan, const Teacher& teacher);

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
