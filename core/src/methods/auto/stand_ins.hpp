#pragma once

#include "methods/auto/lessons.hpp"

namespace growmlp::automatic {

/// Rows that stand in for new ones, although a student has seen every real row through its teacher.
/// Each is made up near a held-out row. Its truth is the teacher's answer, plus the teacher's
/// out-of-fold residual on that row. So a network's errors on them hold both the teacher's and its
/// own gap from the teacher.
struct StandIns {
  Table real;
  Table made_up;
  std::vector<double> truths;
  /// The real rows' own targets, and how many rows were trained on. None where rows come in groups
  /// or in time.
  std::vector<double> targets{};
  size_t training_rows = 0;
};

/// `residuals` are those of the split's first held-out rows.
StandIns make_stand_ins(const Session& session, const Schema& schema, const Split& split,
                        std::span<const double> residuals, const Labeller& teacher);

/// The blend's out-of-fold residuals, scaled down by what the whole blend gains over one fold of
/// it, through having more networks and more rows.
std::vector<double> final_residuals(const Session& session, const Schema& schema,
                                    const Split& split, std::vector<double> residuals,
                                    std::span<const Contestant> blend);

/// Measures the model's residuals, and those of the smaller networks on its curve.
void add_residuals(Model& model, const StandIns& stand_ins);

}  // namespace growmlp::automatic
