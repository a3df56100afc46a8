#include "methods/calibration.hpp"

#include "engine/losses.hpp"
#include "engine/tile_reader.hpp"

namespace growmlp {

double fit_inverse_temperature(const Job& job, const Network& network) {
  constexpr size_t kEnoughRows = 50'000;
  const Sample sample = job.sample(kEnoughRows);
  const MemoryRows rows = in_memory(TableRows(job.schema, sample.table, TableRows::Targets::read,
                                              {.class_factors = sample.class_factors}));
  const size_t m = rows.targets();
  const std::vector<double> outputs =
      job.backend.load(rows, nullptr)->forward(network, network.shape.hidden().size());
  // Label smoothing by one row's share keeps the factor finite when every row is right.
  const double doubt = 1 / static_cast<double>(rows.rows() + 1);
  const double floor = doubt / static_cast<double>(std::max<size_t>(m, 2));
  std::vector<double> logits(m);
  std::vector<double> softened(m);
  const auto loss = [&](double log_factor) {
    const double factor = std::exp(log_factor);
    const double* output = outputs.data();
    double sum = 0;
    for_each_row(rows, [&](auto, auto targets, double weight, size_t) {
      for (size_t c = 0; c < m; ++c) {
        logits[c] = factor * *output++;
        softened[c] = (1 - doubt) * targets[c] + floor;
      }
      sum += weight * loss_of(job.schema).row_loss(logits, softened);
    });
    return sum;
  };
  // The loss is convex in the factor, so bisection on its slope finds the least.
  double low = -6;
  double high = 10;
  while (high - low > 0.01) {
    const double middle = (low + high) / 2;
    (loss(middle + 0.002) < loss(middle - 0.002) ? low : high) = middle;
  }
  return std::exp(low);
}

}  // namespace growmlp
