#include "workload.hpp"

#include <algorithm>

#include "growmlp/random.hpp"
#include "support/files.hpp"

namespace growmlp::bench {

Workload::Workload(const Shape& size, Task task)
    : rows(size.inputs, size.targets),
      shape(size.inputs, {{size.units}, {size.targets, Activation::linear}}),
      weights(size.members * shape.weight_count()),
      gradients(weights.size()) {
  Random random(1);
  std::vector<double> x(size.inputs);
  std::vector<double> y(size.targets);
  for (size_t row = 0; row < size.rows; ++row) {
    for (double& value : x) value = random.normal();
    for (size_t c = 0; c < y.size(); ++c) {
      y[c] = std::sin(x[c % x.size()] * x[(c + 1) % x.size()]) + 0.1 * random.normal();
    }
    if (task == Task::classify) {
      const double top = y.size() == 1 ? 0 : std::ranges::max(y);
      for (double& value : y) value = value >= top ? 1 : 0;
    }
    rows.add(x, y);
  }
  fold = task == Task::regress ? centred_fold(rows, task) : plain_fold(rows);
  for (double& weight : weights) weight = random.normal() / std::sqrt(size.inputs);
  const size_t count = shape.weight_count();
  for (size_t first = 0; first < weights.size(); first += count) {
    members.push_back({std::span(weights).subspan(first, count),
                       &fold,
                       {kPenalty, kPenalty},
                       std::span(gradients).subspan(first, count)});
  }
}

void write_case(const Shape& size, const Backend& backend, const std::filesystem::path& path) {
  Workload work(size);
  backend.load(work.rows, nullptr)->evaluate(work.shape, {}, work.members);
  std::vector<double> values;
  const auto append = [&](const auto& more) {
    values.insert(values.end(), more.begin(), more.end());
  };
  append(std::array{size.rows, size.inputs, size.units, size.targets, size.members});
  values.push_back(Workload::kPenalty);
  for (size_t row = 0; row < size.rows; ++row) {
    values.push_back(1);
    append(work.rows.inputs_of(row));
    for (size_t c = 0; c < size.targets; ++c) {
      values.push_back((work.rows.targets_of(row)[c] - work.fold.offsets[c]) * work.fold.scales[c]);
    }
  }
  for (const Member& member : work.members) {
    append(member.weights.first(work.shape.output().offset));
    append(member.gradient.first(work.shape.output().offset));
    values.push_back(member.losses.training);
  }
  replace_file(path,
               {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
}

}  // namespace growmlp::bench
