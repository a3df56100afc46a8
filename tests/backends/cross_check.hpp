// One suite compares a back end with the reference. Each test program says which back ends.
#pragma once

#include <functional>

#include "support/cases.hpp"

namespace growmlp::test {

struct BackendCase {
  std::string name;
  /// Throws InputError if the back end is not on this machine.
  std::function<std::unique_ptr<Backend>()> open;
};

inline void PrintTo(const BackendCase& backend, std::ostream* out) { *out << backend.name; }

class EveryBackend : public testing::TestWithParam<BackendCase> {
 protected:
  void SetUp() override;
  const Backend& backend() const { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
};

/// Three learners that differ in weights, fold and penalties.
struct Trio {
  std::vector<Fold> folds;
  std::vector<Learner> learners;

  Trio(const RowSource& rows, Task task, const Architecture& shape, Objective objective);
};

/// Runs every operation on both back ends, and expects the same results.
void expect_agreement(const Backend& backend, const RowsSpec& spec, const Architecture& shape);

}  // namespace growmlp::test
