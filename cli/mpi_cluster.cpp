#include "mpi_cluster.hpp"

#include <fmt/format.h>
#include <mpi.h>

namespace growmlp::cli {

// MPI's default error handler ends the job, so no call's result needs a check.
MpiCluster::MpiCluster() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank_);
  MPI_Comm_size(machine, &local_size_);
  MPI_Comm_free(&machine);
}

MpiCluster::~MpiCluster() { MPI_Finalize(); }

void MpiCluster::call_roll(int status) {
  struct {
    int rank;
    int status;
  } first{status == 0 ? size_ : rank_, status};
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_2INT, MPI_MINLOC, MPI_COMM_WORLD);
  first_failed_ = first.rank;
  status_ = first.status;
}

void MpiCluster::sum(std::span<double> values) {
  if (status_ == 0) call_roll(0);
  if (status_ != 0) throw std::runtime_error("another rank has failed.");
  // Counts are `int`.
  constexpr size_t kLongest = 1U << 30U;
  for (size_t first = 0; first < values.size(); first += kLongest) {
    double* run = &values[first];
    const auto count = static_cast<int>(std::min(kLongest, values.size() - first));
    // MPI_Allreduce does not promise every process the same bits.
    MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : run, rank_ == 0 ? run : nullptr, count, MPI_DOUBLE,
               MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Bcast(run, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  }
}

int MpiCluster::conclude(const std::optional<Failure>& own) {
  if (status_ == 0) call_roll(own ? own->status : 0);
  if (own && first_failed_ == rank_) {
    Failure{status_, rank_ == 0 ? own->message : fmt::format("rank {}: {}", rank_, own->message)}
        .report();
  }
  // mpirun kills the rest once one has ended badly.
  MPI_Barrier(MPI_COMM_WORLD);
  return status_;
}

}  // namespace growmlp::cli
