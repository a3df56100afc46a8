#include "backends/cross_check.hpp"
#include "cpu_backend.hpp"

namespace growmlp::test {
namespace {

std::vector<BackendCase> instruction_sets() {
  std::vector<BackendCase> cases;
  for (const std::string& name : cpu_instruction_sets()) {
    cases.push_back({name, [name] { return make_cpu_backend(2, name); }});
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(Cpu, EveryBackend, testing::ValuesIn(instruction_sets()),
                         testing::PrintToStringParamName());

TEST(Cpu, GivesTheSameBitsAtAnyThreadCount) {
  // Enough rows for threads to share the member that is left over.
  const MemoryRows rows = random_rows({.rows = 9000, .weighted = true});
  const Trio trio(rows, Task::regress, every_kind_of_network(2)[0], Objective::criterion);
  const auto run = [&](size_t threads) {
    const auto backend = make_cpu_backend(threads, cpu_instruction_sets().back());
    return evaluate(*backend->load(rows, nullptr), trio.learners, {}).gradients;
  };
  for (const size_t threads : {2, 3, 5}) EXPECT_EQ(run(threads), run(1));
}

TEST(Cpu, AgreesWithinAnyMemoryBudget) {
  // The rows take 130 kB and their states 90 kB: from room for all, through some states, to
  // nothing.
  for (const size_t bytes : {400000, 270000, 150000, 40000, 0}) {
    expect_agreement(*make_cpu_backend(2, cpu_instruction_sets().back(), bytes), {.rows = 2000},
                     every_kind_of_network(2)[0]);
  }
}

}  // namespace
}  // namespace growmlp::test
