#pragma once

#include <array>
#include <filesystem>

#include "growmlp/backend.hpp"

namespace growmlp::bench {

struct Shape {
  const char* name;
  size_t rows;
  size_t inputs;
  size_t units;
  size_t targets;
  size_t members;
};

inline constexpr std::array kShapes{Shape{"small", 192, 2, 32, 1, 1024},
                                    Shape{"medium", 12455, 17, 32, 5, 64},
                                    Shape{"large", 200000, 54, 128, 7, 4}};

/// Random rows, and a batch of random members.
struct Workload {
  static constexpr double kPenalty = 1e-4;

  MemoryRows rows;
  Fold fold;
  Architecture shape;
  std::vector<double> weights;
  std::vector<double> gradients;
  std::vector<Member> members;

  explicit Workload(const Shape& size, Task task = Task::regress);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
};

/// Writes a workload and a back end's results for a peer, as float64 numbers: rows, inputs, units,
/// targets, members and the penalty; each row's 1, inputs and coded targets; then each member's
/// hidden weights, their gradient, and its loss.
void write_case(const Shape& size, const Backend& backend, const std::filesystem::path& path);

}  // namespace growmlp::bench
