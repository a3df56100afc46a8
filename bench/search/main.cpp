// Measures what the default fit is made of, on one thread.
#include <fmt/format.h>

#include <ctime>
#include <numeric>

#include "growmlp/random.hpp"
#include "growmlp/table_file.hpp"
#include "tables.hpp"

namespace growmlp::bench {

std::vector<DevelopmentTable> read_development_tables(std::span<char*> arguments) {
  std::vector<DevelopmentTable> tables;
  for (std::string path : arguments) {
    Roles roles;
    if (path.ends_with(":classify")) roles.task = Task::classify;
    if (path.ends_with(":regress")) roles.task = Task::regress;
    if (roles.task) path.erase(path.rfind(':'));
    const Table table = read_table(path);
    for (size_t column = 0; column < table.columns(); ++column) {
      if (table.name(column).starts_with("target")) roles.targets.push_back(table.name(column));
    }
    std::vector<size_t> rows(table.rows());
    std::iota(rows.begin(), rows.end(), 0);
    Random(0).shuffle(std::span(rows));
    const size_t cut = rows.size() * 7 / 10;
    tables.push_back({std::filesystem::path(path).stem().stem(), table,
                      table.select(std::span(rows).first(cut)),
                      table.select(std::span(rows).subspan(cut)), roles});
  }
  return tables;
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace growmlp::bench

int main(int argc, char** argv) try {
  using namespace growmlp::bench;
  const std::string first = argc > 2 ? argv[1] : "";
  const std::string command = first.substr(0, first.find('='));
  const std::string value = first.substr(std::min(command.size() + 1, first.size()));
  const auto tables = [&] { return read_development_tables({argv + 2, argv + argc}); };
  if (command == "preconditioner") {
    measure_preconditioner(tables());
  } else if (command == "parts") {
    measure_parts(tables(), value);
  } else if (command == "chain") {
    measure_chains(tables(), std::clamp(value.empty() ? 16 : std::stoi(value), 1, 1024));
  } else {
    throw std::invalid_argument(
        "usage: growmlp-search parts[=NAME]|chain[=THREADS]|preconditioner FILE[:TASK]...");
  }
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "growmlp-search: %s\n", error.what()));
  return 1;
}
