// Prints what a default fit of a table would ask of a GPU, without one.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "growmlp/table_file.hpp"
#include "ptx/call_counts.hpp"

int main(int argc, char** argv) try {
  using namespace growmlp;
  std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool json = std::erase(arguments, "--json") > 0;
  AutomaticMethod method;
  if (std::erase(arguments, "thorough") > 0) method.effort = Effort::thorough;
  if (arguments.size() != 1)
    throw std::invalid_argument("usage: growmlp-count-calls FILE [thorough] [--json]");
  const test::FitCounts counts = test::count_calls(read_table(arguments[0]), {.method = method});
  const emulator::Counts& device = counts.device;
  const nlohmann::ordered_json figures{
      {"sequential_steps", counts.steps()},
      {"launches", device.launches},
      {"median_blocks", counts.median_blocks()},
      {"waits", device.synchronisations},
      {"allocations", device.allocations},
      {"uploaded_bytes", device.uploaded_bytes},
      {"downloaded_bytes", device.downloaded_bytes},
      {"host_seconds", counts.host_seconds},
      {"estimated_seconds", counts.host_seconds + counts.estimated_device_seconds()}};
  if (json) {
    fmt::print("{}\n", figures.dump());
  } else {
    for (const auto& [name, value] : figures.items()) fmt::print("{:<20}{}\n", name, value.dump());
  }
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "growmlp-count-calls: %s\n", error.what()));
  return 1;
}
