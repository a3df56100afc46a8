// A growth rule of one's own, on the public headers: two steps forward and one back. Each round
// adds two units and drops whichever unit is then least missed.
//
// Usage: growmlp-own-growth TABLE.csv MODEL.json   (the last column is a number to predict)
#include <growmlp/dataset.hpp>
#include <growmlp/table_file.hpp>
#include <growmlp/training.hpp>
#include <iostream>

using namespace growmlp;

Network grow(const Workbench& bench, size_t rounds) {
  constexpr size_t kRivals = 4;
  const Fold fold = centred_fold(bench.rows, Task::regress);
  const Architecture empty(bench.rows.inputs(), {{0}, {bench.rows.targets(), Activation::linear}});
  Learner best{Network(empty), &fold, {.ridge = 1e-6, .decay = 1e-6}};

  // All the rivals advance in one batch, on whichever back end is open.
  const auto keep_best = [&](std::vector<Learner> rivals) {
    train(bench, rivals, {.optimiser = Optimiser::bfgs});
    best = best_of_each(rivals, rivals.size())[0];
  };
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t step = 0; step < 2; ++step) {
      keep_best(add_best_units(bench, {&best, 1}, {}, kRivals, Random(round)));
    }
    keep_best(drop_cheapest_units(bench, best, 2));
    std::cout << round + 1 << " units: R^2 = " << best.losses.criterion << '\n';
  }
  return decoded(best);
}

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: growmlp-own-growth TABLE.csv MODEL.json");
  const Table table = read_table(argv[1]);
  const Schema schema = infer_schema(table, {.task = Task::regress});
  const MemoryRows rows = encode(schema, table);
  const auto backend = open_backend({});
  const auto engine = backend->load(rows, nullptr);
  save_model({schema, grow({rows, *engine}, 6)}, argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
