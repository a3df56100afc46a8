#include <iostream>

#include <algorithm>

#include "commands.hpp"
#include "frontend/process.hpp"
#include "frontend/ranks.hpp"
#include "growmlp/error.hpp"
#include "mpi_cluster.hpp"

namespace growmlp::cli {
namespace {

void fit_together(int argc, char** argv, MpiCluster& cluster) {
  if (cluster.rank() > 0) {
    silence_warnings();
    std::cout.setstate(std::ios::failbit);  // For --help.
  }
  Arguments arguments;
  const Command command = parse_arguments(os::command_line(argc, argv), arguments);
  if (command == nullptr) return;
  if (command != run_fit) throw InputError("growmlp-mpi only fits. Use growmlp for the rest.");
  if (std::ranges::count(arguments.data, "-") > 0)
    throw InputError("Every rank must read the table, so it cannot be standard input.");
  Hardware& hardware = arguments.options.hardware;
  hardware.gpu += cluster.local_rank();
  hardware.threads = threads_for_rank(hardware, cluster.local_size(), warn);
  arguments.options.cluster = &cluster;
  run_fit(arguments);
}

}  // namespace
}  // namespace growmlp::cli

int main(int argc, char** argv) {
  using namespace growmlp::cli;
  MpiCluster cluster;
  return cluster.conclude(attempt([&] { fit_together(argc, argv, cluster); }));
}
