#pragma once

#include "methods/auto/teacher/teacher.hpp"

namespace growmlp::automatic {

/// Applies the loss's link.
std::vector<double> as_answers(std::vector<double> outputs, const Schema& schema);

/// A teacher's answers for the rows that students train on, and for others that only judge them.
/// Agreement with a teacher has little noise, so it ranks students far better than held-out rows.
class TransferSet {
 public:
  TransferSet(const Context& context, const Plan& plan, const Teacher& teacher);

  const Schema& schema() const { return schema_; }
  Engine& engine() { return training_->engine(schema_); }
  std::span<const double> answers() const { return answers_; }
  /// By which a student learns them.
  Objective objective() const;
  Gap gap_of(const CurvedNetwork& network);
  /// An even sample of the rows that judge.
  MemoryRows sample(size_t rows);

 private:
  Gap gap_of_classes(std::span<const double> answers) const;
  Gap gap_of_numbers(std::span<const double> outputs) const;

  const Schema& schema_;
  double teacher_loss_;
  std::optional<Predictor> training_;
  std::vector<double> answers_;
  std::optional<Predictor> unseen_;
  std::vector<double> unseen_answers_;
};

}  // namespace growmlp::automatic
