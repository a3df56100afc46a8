#include "automatic/inputs.hpp"
#include "automatic/search.hpp"
#include "automatic/taming.hpp"

namespace growmlp {

Outcome run(const AutomaticMethod& method, const Job& job) {
  using automatic::Search;
  const automatic::Deadline deadline(method);
  const Schema schema =
      most_useful_inputs(method, job, deadline, method.max_inputs.value_or(SIZE_MAX));
  auto search = std::make_unique<Search>(method, job, schema, deadline);
  // Taming helps most tables with heavy tails, but bends a law that was straight.
  const Schema tamed = automatic::with_tamed_inputs(schema, encode(schema, job.table));
  if (tamed != schema) {
    auto rival = std::make_unique<Search>(method, job, tamed, deadline);
    if (rival->best().loss < search->best().loss) std::swap(search, rival);
  }
  return search->finish();
}

}  // namespace growmlp
