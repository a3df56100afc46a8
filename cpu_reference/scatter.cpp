#include "scatter.hpp"

#include <algorithm>

#include "solve.hpp"

namespace growmlp::reference {

Sample::Sample(const MemoryRows& rows, const Architecture& shape, const Member& member,
               Reduction* row_reduction)
    : signals(rows.rows(), shape.signal_count()),
      Y(rows.rows(), rows.targets()),
      training(rows.rows()),
      held_out(rows.rows()),
      training_weight(member.fold->training_weight),
      reduction(row_reduction) {
  const Fold& fold = *member.fold;
  for (size_t n = 0; n < rows.rows(); ++n) {
    std::ranges::copy(rows.inputs_of(n), signals.row(n).begin());
    propagate(shape, member.weights, signals.row(n));
    for (size_t c = 0; c < Y.columns; ++c) {
      Y(n, c) = (rows.targets_of(n)[c] - fold.offsets[c]) * fold.scales[c];
    }
    (fold.trains_on(rows.part_of(n)) ? training : held_out)[n] = rows.weight_of(n);
  }
}

void Sample::reduce(std::span<double> sums) const {
  if (reduction != nullptr) reduction->sum(sums);
}

std::vector<double> Sample::centre(Matrix& columns) const {
  std::vector<double> means(columns.columns);
  for (size_t n = 0; n < columns.rows; ++n) {
    for (size_t i = 0; i < columns.columns; ++i) means[i] += training[n] * columns(n, i);
  }
  reduce(means);
  for (double& mean : means) mean /= training_weight;
  for (size_t n = 0; n < columns.rows; ++n) {
    for (size_t i = 0; i < columns.columns; ++i) columns(n, i) -= means[i];
  }
  return means;
}

Matrix Sample::moment(const Matrix& a, const Matrix& b) const {
  Matrix sum(a.columns, b.columns);
  for (size_t n = 0; n < a.rows; ++n) {
    for (size_t i = 0; i < a.columns; ++i) {
      const double weighted = training[n] * a(n, i);
      for (size_t j = 0; j < b.columns; ++j) sum(i, j) += weighted * b(n, j);
    }
  }
  reduce(sum.values);
  for (double& value : sum.values) value /= training_weight;
  return sum;
}

Readout::Readout(const Sample& sample, const PlacedLayer& output, double ridge)
    : H(sample.signals.rows, output.reads()), T(0, 0), C(0, 0), A(0, 0) {
  for (size_t n = 0; n < H.rows; ++n) {
    for (size_t i = 0; i < H.columns; ++i) H(n, i) = sample.signals(n, output.first_read + i);
  }
  means = sample.centre(H);
  T = sample.moment(H, H);
  for (size_t i = 0; i < T.rows; ++i) T(i, i) += ridge;
  C = sample.moment(H, sample.Y);
  A = solve_positive_definite(T, C);
}

}  // namespace growmlp::reference
