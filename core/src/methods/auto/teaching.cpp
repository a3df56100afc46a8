#include "methods/auto/teaching.hpp"

#include <algorithm>

#include "engine/row_loss.hpp"

namespace growmlp::automatic {
namespace {

/// A row's partner is the nearest of this many random others.
constexpr size_t kStrangers = 16;
/// The made-up rows together weigh this many times the real ones.
constexpr double kTaughtWeight = 2;

double squared_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

/// Each lies on the line from a real row to its partner, or a little behind the row.
MemoryRows rows_near(const MemoryRows& real, size_t count, Random random) {
  MemoryRows made(real.inputs(), real.targets());
  std::vector<double> inputs(real.inputs());
  const double share = static_cast<double>(real.rows()) / static_cast<double>(count);
  for (size_t n = 0; n < count; ++n) {
    const size_t row = n * real.rows() / count;
    const auto own = real.inputs_of(row);
    auto partner = own;
    double least = INFINITY;
    for (size_t k = 0; k < kStrangers; ++k) {
      const auto other = real.inputs_of(random.below(real.rows()));
      const double distance = squared_distance(own, other);
      if (distance > 0 && distance < least) std::tie(partner, least) = std::tuple(other, distance);
    }
    const double along = random.uniform(-0.5, 1);
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = own[i] + along * (partner[i] - own[i]);
    made.add(inputs, real.targets_of(row), kTaughtWeight * share * real.weight_of(row));
  }
  return made;
}

}  // namespace

void add_taught_rows(const Job& job, std::span<const Network* const> teachers, size_t count,
                     MemoryRows& rows) {
  const size_t width = rows.targets();
  const MemoryRows made = rows_near(rows, count, Random(job.options.seed).fork("taught"));
  const auto engine = job.backend.load(made, nullptr);
  std::vector<double> answers(count * width);
  for (const Network* teacher : teachers) {
    std::vector<double> outputs = engine->forward(*teacher, teacher->shape.hidden().size());
    for (size_t row = 0; row < count && job.schema.task == Task::classify; ++row)
      to_probabilities(std::span(outputs).subspan(row * width, width));
    for (size_t i = 0; i < answers.size(); ++i)
      answers[i] += outputs[i] / static_cast<double>(teachers.size());
  }
  for (size_t row = 0; row < count; ++row) {
    rows.add(made.inputs_of(row), std::span(answers).subspan(row * width, width),
             made.weight_of(row));
  }
}

}  // namespace growmlp::automatic
