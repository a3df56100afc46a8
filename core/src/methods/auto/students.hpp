// Distillation: small networks learn a teacher's answers, on real rows and made-up ones.
#pragma once

#include "methods/auto/lessons.hpp"
#include "methods/auto/recipes.hpp"

namespace growmlp::automatic {

struct Student {
  CurvedNetwork network;
  size_t parameters = 0;
  /// The most that the user allows a network like it.
  size_t limit = SIZE_MAX;
  Gap gap;
};

/// What the students need to know of their teacher.
struct TeacherTraits {
  /// The most that its curves have, or zero if it has none.
  size_t bins = 0;
  /// A gap in loss that is too small to be worth a larger student.
  double negligible_gap = 0;
  /// One of its networks, if that has learned from more rows than a new student could. The students
  /// then descend from it.
  const CurvedNetwork* ancestor = nullptr;
};

/// Trains students of many sizes. They come in lineages: each starts dense, and every later student
/// is pruned from the one before it, so that the smallest has had the longest training. Some may
/// have more parameters than the user allows.
std::vector<Student> distil(Session& session, const TraineeMaker& maker, Lessons& lessons,
                            const TeacherTraits& teacher);

}  // namespace growmlp::automatic
