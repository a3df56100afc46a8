// Prints what a default fit of a table would ask of a GPU, without one.
#include <fmt/format.h>

#include "growmlp/table_file.hpp"
#include "ptx/call_counts.hpp"

int main(int argc, char** argv) try {
  using namespace growmlp;
  const bool thorough = argc == 3 && std::string_view(argv[2]) == "thorough";
  if (argc != 2 && !thorough)
    throw std::invalid_argument("usage: growmlp-count-calls FILE [thorough]");
  AutomaticMethod method;
  if (thorough) method.effort = Effort::thorough;
  const test::FitCounts counts = test::count_calls(read_table(argv[1]), {.method = method});
  const emulator::Counts& device = counts.device;
  const auto steps = static_cast<double>(counts.steps());
  fmt::print("{} minibatch steps of up to {} members ({} member-steps), and {} steps of searches\n",
             counts.minibatch_steps, counts.most_members, counts.member_steps, counts.search_steps);
  fmt::print("{} launches: {:.3f} a step\n", device.launches, device.launches / steps);
  fmt::print("{} synchronisations: one in {:.1f} steps\n", device.synchronisations,
             steps / device.synchronisations);
  fmt::print("{} allocations, {} rows loaded, {:.0f} MB up and {:.0f} MB down\n",
             device.allocations, counts.loaded_rows, device.uploaded_bytes / 1e6,
             device.downloaded_bytes / 1e6);
  fmt::print("Forward multiply-adds: {:.3g} in all, {:.3g} by each call's longest member\n",
             counts.all_work, counts.longest_work);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "growmlp-count-calls: %s\n", error.what()));
  return 1;
}
