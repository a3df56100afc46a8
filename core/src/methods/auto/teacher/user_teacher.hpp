#pragma once

#include "methods/auto/teacher/teacher.hpp"

namespace growmlp::automatic {

/// Asks the user's teacher, and checks its answers. Throws InputError if they do not fit.
class UserTeacher final : public Teacher {
 public:
  /// The table's targets may be mere placeholders, so the answers for `rows` set their scale.
  UserTeacher(const Context& context, Schema schema, std::vector<Part> rows);

  const TeacherTraits& traits() const override { return traits_; }
  std::vector<double> outputs(Predictor& rows) const override;
  Evaluation expected(const Gap& gap) const override {
    return {.loss = gap.loss, .error = gap.error};
  }

 private:
  growmlp::Teacher ask_;
  TeacherTraits traits_;
};

}  // namespace growmlp::automatic
