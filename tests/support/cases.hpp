// Random problems, and comparisons of their results.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "growmlp/table.hpp"
#include "growmlp/training.hpp"

namespace growmlp::test {

struct RowsSpec {
  size_t rows = 50;
  size_t inputs = 3;
  /// For classes, the number of 0/1 columns.
  size_t targets = 2;
  Task task = Task::regress;
  bool weighted = false;
  /// Rows are dealt into four parts: in turn, or in runs if this is set.
  bool sorted_parts = false;
};

MemoryRows random_rows(const RowsSpec& spec, std::uint64_t seed = 1);
Network random_network(const Architecture& shape, std::uint64_t seed = 2);
std::vector<double> random_values(size_t count, std::uint64_t seed);

/// Columns x0 and x1, and a smooth target y or the class of its sign.
Table curved_table(size_t rows, Task task, std::uint64_t seed);

struct Evaluation {
  std::vector<Learner> learners;
  std::vector<std::vector<double>> gradients;
};
Evaluation evaluate(Engine& engine, std::vector<Learner> learners, const Request& request,
                    const LayerCriterion& criterion = {});

/// Each difference is at most `tolerance` times the largest expected magnitude.
testing::AssertionResult close(std::span<const double> actual, std::span<const double> expected,
                               double tolerance);

/// Each kind, with a few parameters.
std::vector<Loss> every_loss();

/// One of each way that a network can be wired, for 3 inputs and this many outputs.
std::vector<Architecture> every_kind_of_network(size_t outputs);

}  // namespace growmlp::test
