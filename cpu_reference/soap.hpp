#pragma once

#include <optional>

#include "engine/minibatch.hpp"
#include "matrix.hpp"

namespace growmlp::reference {

/// Adam's averages for one matrix of numbers.
struct Adam {
  Matrix mean;
  Matrix square;

  Adam(size_t rows, size_t columns) : mean(rows, columns), square(rows, columns) {}
  /// Takes in a gradient, and returns the direction to step against.
  Matrix direction(const Matrix& gradient, double damping, const StepPlan& plan);
};

/// Adam on P G Q', where the rows of P and Q approach the eigenvectors of G G' and G'G.
class Soap {
 public:
  Soap(size_t rows, size_t columns, bool preconditioned);
  Matrix direction(const Matrix& gradient, double damping, const StepPlan& plan);

 private:
  struct Side {
    Matrix scatter;
    Matrix basis;

    explicit Side(size_t size);
    void observe(const Matrix& gradient);
    /// One power iteration. Returns the cosines between the new vectors and the old.
    Matrix turn();
  };

  std::optional<Side> left_;
  std::optional<Side> right_;
  Adam adam_;
};

}  // namespace growmlp::reference
