#include "features/asinh_transform.hpp"
#include "methods/auto/inputs.hpp"
#include "methods/auto/search.hpp"
#include "methods/checks.hpp"

namespace growmlp {
namespace {

// The shares of a time limit by which the inputs, and then the network, are chosen.
constexpr double kInputsShare = 0.3;
constexpr double kSearchShare = 0.85;
constexpr size_t kFirstSample = 16'000;

}  // namespace

void check(const AutomaticMethod& method, const Job& job) {
  require(method.max_parameters.value_or(job.rows.targets()) >= job.rows.targets(),
          "--max-parameters", "must allow a bias for each output");
  require_positive(method.max_seconds.value_or(1), "--max-time");
  require_count(method.max_inputs.value_or(1), "--max-inputs");
  require(!method.balanced || job.schema.task == Task::classify, "--balanced", "needs classes");
  require(!method.groups || !method.validation, "--groups", "has no meaning with --validation");
}

Outcome run(const AutomaticMethod& method, const Job& job) {
  using automatic::Search;
  automatic::Trainer trainer(method, job);
  const bool large = automatic::is_large(job);
  const Sample sample = job.sample(large ? kFirstSample : SIZE_MAX);
  trainer.allow(kInputsShare);
  const Schema schema = most_useful_inputs(trainer, sample, method.max_inputs.value_or(SIZE_MAX));
  trainer.allow(kSearchShare);

  // Taming helps most tables with heavy tails, but bends a law that was straight.
  const Schema tamed = with_asinh_transforms(schema, encode(schema, sample.table));
  auto search = std::make_unique<Search>(trainer, schema, sample);
  if (tamed != schema) {
    auto rival = std::make_unique<Search>(trainer, tamed, sample);
    if (rival->best().loss < search->best().loss) std::swap(search, rival);
  }
  Outcome outcome = large ? search->finish_large() : search->finish_small();
  trainer.write_checkpoint();
  return outcome;
}

}  // namespace growmlp
