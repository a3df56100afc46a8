#include "growmlp/population.hpp"

namespace growmlp {

bool Engine::advance(std::span<Trainee> /*members*/, size_t /*steps*/, Precision /*precision*/) {
  return false;
}

std::optional<std::vector<double>> Engine::outputs(const CurvedNetwork& /*network*/,
                                                   Precision /*precision*/) {
  return std::nullopt;
}

}  // namespace growmlp
