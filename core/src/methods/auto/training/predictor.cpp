#include "methods/auto/training/predictor.hpp"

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
    own.engine = context_.job.backend.load(*own.rows, nullptr);
  }
  return *own.engine;
}

std::vector<double> Predictor::outputs(const Schema& schema, const CurvedNetwork& network) {
  return engine(schema).outputs(network, context_.precision());
}

std::vector<double> Predictor::outputs(const Candidate& candidate, const CurvedNetwork& network) {
  // A grown network may have short-cuts, and may need every digit.
  if (candidate.comes_from_growth()) {
    return engine(*candidate.schema)
        .forward(network.network, network.network.shape.hidden().size());
  }
  std::vector<double> own = outputs(*candidate.schema, network);
  if (candidate.log_target) candidate.log_target->undo(own);
  return own;
}

std::vector<double> Predictor::outputs(std::span<const Candidate> blend) {
  std::vector<double> sums;
  for (const Candidate& member : blend) {
    if (member.share == 0) continue;
    const double factor = member.share * member.held_out.inverse_temperature /
                          static_cast<double>(member.networks.size());
    for (const CurvedNetwork& network : member.networks) {
      const std::vector<double> own = outputs(member, network);
      sums.resize(own.size());
      for (size_t i = 0; i < own.size(); ++i) sums[i] += factor * own[i];
    }
  }
  return sums;
}

}  // namespace growmlp::automatic
