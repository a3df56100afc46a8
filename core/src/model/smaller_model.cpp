#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "growmlp/model.hpp"

namespace growmlp {
namespace {

/// The point's network and the inputs that it reads, if it has kept one.
std::optional<CurvePoint::WithInputs> network_of(const CurvePoint& point, const Schema& schema) {
  if (point.with_own_inputs || !point.network) return point.with_own_inputs;
  return CurvePoint::WithInputs{schema.inputs, *point.network};
}

}  // namespace

Model smaller_model(const Model& model, size_t max_parameters) {
  if (model.network.shape.parameter_count() <= max_parameters) return model;
  const CurvePoint* best = nullptr;
  for (const CurvePoint& point : model.curve) {
    if ((!point.network && !point.with_own_inputs) || point.parameters > max_parameters) continue;
    if (best == nullptr || point.error < best->error) best = &point;
  }
  auto chosen = best == nullptr ? std::nullopt : network_of(*best, model.schema);
  if (!chosen) {
    throw InputError(
        fmt::format("The model holds no network of {} parameters or fewer.", max_parameters));
  }
  Model smaller{model.schema, std::move(chosen->network)};
  smaller.schema.inputs = std::move(chosen->inputs);
  smaller.residuals = best->residuals;
  smaller.relations = model.relations;
  std::vector<std::string>& offered = smaller.schema.offered_columns;
  if (offered.empty()) offered = model.schema.input_columns();
  if (offered == smaller.schema.input_columns()) offered.clear();
  // The inputs may have changed, and with them which of the points need their own.
  for (const CurvePoint& point : model.curve) {
    CurvePoint& copy =
        smaller.curve.emplace_back(CurvePoint{point.hidden, point.parameters, point.error});
    auto kept =
        point.parameters < best->parameters ? network_of(point, model.schema) : std::nullopt;
    if (kept) copy.residuals = point.residuals;
    if (kept && kept->inputs == smaller.schema.inputs) {
      copy.network = std::move(kept->network);
    } else {
      copy.with_own_inputs = std::move(kept);
    }
  }
  return smaller;
}

}  // namespace growmlp
