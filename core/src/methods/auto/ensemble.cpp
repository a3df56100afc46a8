#include "methods/auto/ensemble.hpp"

#include <algorithm>
#include <numeric>

#include "engine/tile_reader.hpp"

namespace growmlp::automatic {

std::vector<double> Predictor::weights() const {
  std::vector<double> all;
  for_each_row(*loaded_.begin()->second.rows,
               [&](auto, auto, double weight, size_t) { all.push_back(weight); });
  const double total = std::reduce(all.begin(), all.end());
  for (double& weight : all) weight /= total;
  return all;
}

Engine& Predictor::engine(const Schema& schema) {
  Loaded& own = loaded_[&schema];
  if (!own.engine) {
    own.rows = std::make_unique<JoinedRows>(schema, parts_);
    own.engine = session_.job().backend.load(*own.rows, nullptr);
  }
  return *own.engine;
}

std::vector<double> Predictor::outputs(const Schema& schema, const CurvedNetwork& network) {
  return engine(schema).outputs(network, session_.precision());
}

std::vector<double> Predictor::outputs(std::span<const Contestant> blend) {
  std::vector<double> sums;
  for (const Contestant& contestant : blend) {
    if (contestant.share == 0) continue;
    const double factor = contestant.share * contestant.held_out.inverse_temperature /
                          static_cast<double>(contestant.networks.size());
    for (const CurvedNetwork& each : contestant.networks) {
      // A grown network may have short-cuts, and may need every digit.
      std::vector<double> own =
          contestant.recipe == nullptr
              ? engine(*contestant.schema).forward(each.network, each.network.shape.hidden().size())
              : outputs(*contestant.schema, each);
      if (contestant.log_target != nullptr) contestant.log_target->undo(own);
      sums.resize(own.size());
      for (size_t i = 0; i < own.size(); ++i) sums[i] += factor * own[i];
    }
  }
  return sums;
}

Evaluation blend(std::span<Contestant> contestants, const HeldOutRows& held_out, size_t picks) {
  // The first pick is the best of those that have every row.
  Contestant* pick = &*std::ranges::min_element(contestants, {}, [](const Contestant& each) {
    return std::pair(SIZE_MAX - each.outputs.size(), each.held_out.loss);
  });
  std::vector<double> mean(pick->outputs.size());
  // On the rows that a contestant lacks, the blend stays as it is.
  const auto with = [&](const Contestant& added, double share) {
    std::vector<double> result = mean;
    for (size_t i = 0; i < added.outputs.size(); ++i)
      result[i] += share * (added.held_out.inverse_temperature * added.outputs[i] - mean[i]);
    return result;
  };
  for (Contestant& each : contestants) each.share = 0;
  for (size_t count = 1; count <= picks; ++count) {
    const double share = 1 / static_cast<double>(count);
    double least = INFINITY;
    for (Contestant& each : count == 1 ? std::span<Contestant>() : contestants) {
      const double loss = held_out.loss(with(each, share));
      if (loss < least) std::tie(least, pick) = std::pair(loss, &each);
    }
    mean = with(*pick, share);
    for (Contestant& each : contestants) each.share *= 1 - share;
    pick->share += share;
  }
  Evaluation result = held_out.evaluate(mean);
  for (Contestant& each : contestants) each.share *= result.inverse_temperature;
  return result;
}

}  // namespace growmlp::automatic
