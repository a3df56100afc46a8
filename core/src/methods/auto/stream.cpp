#include "methods/auto/stream.hpp"

#include "methods/auto/split.hpp"

namespace growmlp::automatic {
namespace {

/// Neighbours stay together in short runs, which keeps the order small and a file quick to read.
Table shuffled(const Table& table, const std::vector<bool>& left_out, Random random) {
  constexpr size_t kEnoughRuns = 250'000;
  constexpr size_t kLongestRun = 32;
  const size_t length = std::clamp<size_t>(table.rows() / kEnoughRuns, 1, kLongestRun);
  std::vector<size_t> starts;
  for (size_t row = 0; row < table.rows(); row += length) starts.push_back(row);
  random.shuffle(std::span(starts));
  Runs order;
  const auto add = [&](size_t first, size_t count) {
    for (size_t row = first; row < first + count; ++row) {
      if (row >= left_out.size() || !left_out[row]) order.append(row);
    }
  };
  for (const size_t start : starts)
    table.cells().stored_rows().for_each(start, std::min(length, table.rows() - start), add);
  return table.cells().with_rows(std::move(order));
}

}  // namespace

Stream::Stream(Trainer& trainer, const Schema& schema, const std::vector<bool>& left_out)
    : trainer_(trainer),
      rows_(schema,
            shuffled(trainer.job().table, left_out,
                     Random(trainer.job().options.seed).fork("stream").fork(left_out.size())),
            TableRows::Targets::read,
            weighting_of(trainer.method(), schema, {trainer.job().table})),
      fold_{kAllParts, static_cast<double>(rows()), 0, std::vector<double>(rows_.targets(), 0),
            std::vector<double>(rows_.targets(), 1)},
      engine_(trainer.job().backend.load(rows_, nullptr)) {}

size_t Stream::usual_length() const {
  constexpr double kPerRoot = 3000;
  return static_cast<size_t>(kPerRoot * std::sqrt(static_cast<double>(rows())));
}

Learner Stream::train(const Trial& trial, size_t length, double pace) {
  // Two of the processor's tiles, or more once there are enough steps.
  constexpr size_t kBatchRows = 768;
  constexpr size_t kEnoughSteps = 2000;
  constexpr double kRate = 0.14;
  const Network& network = trial.networks[0];
  const double penalty = trial.strength * trial.noise / fold_.training_weight;
  const size_t batch_rows = kBatchRows * (length / kBatchRows / kEnoughSteps + 1);
  Learner learner{network, &fold_, {penalty, penalty}};
  trainer_.descend(
      {rows_, *engine_, trainer_.job().threads()}, learner,
      {.batch_rows = batch_rows,
       .steps = length / batch_rows + 1,
       .rate = pace * kRate /
               std::sqrt(std::max(static_cast<double>(network.shape.layers()[0].units), 32.0)),
       .random = Random(trainer_.job().options.seed).fork("batches").fork(network.weights.size())});
  return learner;
}

}  // namespace growmlp::automatic
