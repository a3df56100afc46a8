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

const RowSource& Predictor::rows(const Schema& schema) {
  Loaded& own = loaded_[&schema];
  if (!own.rows) own.rows = std::make_unique<JoinedRows>(schema, parts_);
  return *own.rows;
}

Engine& Predictor::engine(const Schema& schema) {
  Loaded& own = loaded_[&schema];
  if (!own.engine) own.engine = context_.job.backend.load(rows(schema), nullptr);
  return *own.engine;
}

std::vector<double> Predictor::outputs(const Schema& schema, const Forest& forest) {
  return forest.outputs(rows(schema), context_.job.threads());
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
                          static_cast<double>(member.members() - member.first_teacher);
    const auto add = [&](const std::vector<double>& own, double weight) {
      sums.resize(own.size());
      for (size_t i = 0; i < own.size(); ++i) sums[i] += weight * own[i];
    };
    for (size_t k = member.first_teacher; k < member.networks.size(); ++k)
      add(outputs(member, member.networks[k]), factor);
    Forest all;
    for (size_t k = member.first_teacher; k < member.forests.size(); ++k)
      all.add(*member.forests[k], factor);
    if (!member.forests.empty()) add(outputs(*member.schema, all), 1);
  }
  return sums;
}

}  // namespace growmlp::automatic
