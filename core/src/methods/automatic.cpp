#include "automatic/inputs.hpp"
#include "automatic/search.hpp"
#include "automatic/taming.hpp"

namespace growmlp {
namespace {

// The shares of a time limit by which the inputs, and then the network, are chosen.
constexpr double kInputsShare = 0.3;
constexpr double kSearchShare = 0.85;
constexpr size_t kFirstSample = 16'000;

}  // namespace

Outcome run(const AutomaticMethod& method, const Job& job) {
  using automatic::Search;
  automatic::Trainer trainer(method, job);
  const bool large = automatic::is_large(job);
  const Sample sample = job.sample(large ? kFirstSample : SIZE_MAX);
  trainer.allow(kInputsShare);
  const Schema schema = most_useful_inputs(trainer, sample, method.max_inputs.value_or(SIZE_MAX));
  trainer.allow(kSearchShare);

  // Taming helps most tables with heavy tails, but bends a law that was straight.
  const Schema tamed = automatic::with_tamed_inputs(schema, encode(schema, sample.table));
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
