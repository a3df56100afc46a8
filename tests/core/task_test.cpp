// Whole numbers are classes or quantities, by what the table shows.
#include <gtest/gtest.h>

#include <functional>

#include "growmlp/dataset.hpp"
#include "growmlp/random.hpp"

namespace growmlp::test {
namespace {

/// Sets a row's first two inputs, which start as noise, and returns its target.
using Law = std::function<double(Random&, double&, double&)>;

double poisson(double mean, Random& random) {
  double count = 0;
  double product = random.uniform();
  while (product > std::exp(-mean)) {
    product *= random.uniform();
    ++count;
  }
  return count;
}

double drawn(std::initializer_list<double> shares, Random& random) {
  double left = random.uniform();
  return static_cast<double>(
      std::ranges::count_if(shares, [&](double share) { return (left -= share) > 0; }));
}

/// Each code has a place of its own, which has nothing to do with its order.
Law clusters(size_t count, double first, double step, double spread) {
  return [=](Random& random, double& a, double& b) {
    const size_t code = random.below(count);
    Random own = Random(count).fork(code);
    a += spread * own.normal();
    b += spread * own.normal();
    return first + step * static_cast<double>(code);
  };
}

void expect_task(Task expected, size_t rows, const Law& law) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Random random(seed);
    std::vector<std::vector<double>> columns(7);
    for (size_t row = 0; row < rows; ++row) {
      for (std::vector<double>& column : columns) column.push_back(random.normal());
      columns.back().back() = law(random, columns[0].back(), columns[1].back());
    }
    Table table;
    for (std::vector<double>& column : columns)
      table.add_column(std::to_string(table.columns()), std::move(column));
    EXPECT_EQ(infer_schema(table, {}).task, expected) << "seed " << seed;
  }
}

TEST(TaskByEvidence, CountsAreNumbers) {
  for (const double mean : {0.1, 0.7, 2.0}) {
    for (const double slope : {0.0, 0.4}) {
      SCOPED_TRACE(mean + slope);
      expect_task(Task::regress, 2000, [&](Random& random, double& a, double&) {
        return poisson(mean * std::exp(slope * a), random);
      });
    }
  }
  expect_task(Task::regress, 3000, [](Random& random, double& a, double&) {
    return std::min(poisson(std::exp(0.5 * a), random), 4.0);
  });
}

TEST(TaskByEvidence, CodesWithTheSharesOfCountsAreClasses) {
  for (const double apart : {1.0, 5.0}) {
    expect_task(Task::classify, 2000, [&](Random& random, double& a, double& b) {
      const double code = drawn({0.7, 0.2, 0.075, 0.02, 0.005}, random);
      (code < 3 ? a : b) += code == 0 ? 0 : code == 1 || code == 3 ? apart : -apart;
      return code;
    });
  }
}

TEST(TaskByEvidence, AFewEquallyCommonCodesAndTwoValuesAreClasses) {
  expect_task(Task::classify, 300, [](Random& random, double& a, double&) {
    const auto code = static_cast<double>(random.below(4));
    a += code;
    return code;
  });
  expect_task(Task::classify, 1000, [](Random& random, double&, double&) {
    return drawn({0.97, 0.03}, random);
  });
}

TEST(TaskByEvidence, ManyCodesInNoOrderAreClasses) {
  expect_task(Task::classify, 500, clusters(26, 1, 1, 12));
  expect_task(Task::classify, 6000, clusters(600, 100, 7, 80));
  expect_task(Task::classify, 300, clusters(20, 1'234'567'891, 98'765'431, 0));
}

TEST(TaskByEvidence, RoundedQuantitiesAreNumbers) {
  for (const double noise : {0.0, 0.3, 3.0}) {
    for (const double unit : {1.0, 250'000.0}) {
      expect_task(Task::regress, 1000, [&](Random& random, double& a, double& b) {
        return unit * std::round(12 + 3 * a + std::sin(3 * b) + noise * random.normal());
      });
    }
  }
  expect_task(Task::regress, 1000,
              [](Random&, double& a, double& b) { return std::round(4 * a * b); });
}

}  // namespace
}  // namespace growmlp::test
