#pragma once

#include <optional>

#include "console.hpp"
#include "growmlp/cluster.hpp"

namespace growmlp::cli {

/// All the processes that mpirun started. Before each sum they ask whether any has failed, so a
/// failure reaches the others wherever they wait.
class MpiCluster final : public Cluster {
 public:
  MpiCluster();
  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;
  ~MpiCluster() override;

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }
  /// Among the processes on this machine.
  size_t local_rank() const { return local_rank_; }
  size_t local_size() const { return local_size_; }

  /// Throws if another process has failed.
  void sum(std::span<double> values) override;

  /// The last call of every process. The first that failed reports it, and all return its status.
  int conclude(const std::optional<Failure>& own);

 private:
  void call_roll(int status);

  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  int local_size_ = 1;
  int first_failed_ = 0;
  int status_ = 0;
};

}  // namespace growmlp::cli
