#pragma once

#include "methods/auto/race/race.hpp"
#include "methods/auto/training/predictor.hpp"

namespace growmlp::automatic {

/// How far a network's answers are from the teacher's.
struct Gap {
  /// What it adds to the loss: a mean squared difference, a deviance or a divergence.
  double loss = 0;
  /// As users measure it, with the teacher's answers for the truth.
  double error = 0;
  /// For classes: how many more mistakes it makes, if the teacher's probabilities are right.
  double added_mistakes = 0;
  /// For regression, each target's error.
  std::vector<double> errors{};
};

struct TeacherTraits {
  /// The encoding that its students read, and the real rows that shape their curves.
  std::shared_ptr<const Schema> schema;
  std::vector<Part> rows;
  /// The most bins that a student's curve should have.
  size_t bins = 0;
  /// How it does out of fold. Empty for the user's own, which may have seen every row.
  std::optional<Evaluation> held_out{};
  /// Whether it averages several networks, and so is steadier than any one of them.
  bool is_ensemble = false;
  /// One of its networks, if that has learned from more rows than a new student could. The students
  /// are then pruned from it.
  const CurvedNetwork* ancestor = nullptr;
  /// The loss that is accepted for a student of half the size. Zero without `held_out`.
  double worth_of_halving = 0;
};

/// Something that labels rows, for smaller networks to imitate.
class Teacher {
 public:
  virtual ~Teacher() = default;

  virtual const TeacherTraits& traits() const = 0;
  /// Scaled targets, or logits.
  virtual std::vector<double> outputs(Predictor& rows) const = 0;
  /// The loss and the error to expect of a student that is this far from it.
  virtual Evaluation expected(const Gap& gap) const = 0;
};

/// The user's own teacher if there is one, and else the race's blend. All must outlive it.
std::unique_ptr<Teacher> make_teacher(const Context& context, const Plan& plan,
                                      const Encodings& encodings, const RaceResult& raced);

}  // namespace growmlp::automatic
