#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "growmlp/model.hpp"

namespace growmlp {

Model smaller_model(const Model& model, size_t max_parameters) {
  if (model.parameters() <= max_parameters) return model;
  const CurvePoint* best = nullptr;
  for (const CurvePoint& point : model.curve) {
    if (!point.kept || point.parameters > max_parameters) continue;
    if (best == nullptr || point.error < best->error) best = &point;
  }
  if (best == nullptr) {
    throw InputError(
        fmt::format("The model holds no network of {} parameters or fewer.", max_parameters));
  }
  Model smaller{model.schema, best->kept->network};
  smaller.schema.inputs = best->kept->inputs;
  smaller.residuals = best->residuals;
  smaller.threshold = model.threshold;
  smaller.relations = model.relations;
  smaller.importances = model.importances;
  std::vector<std::string>& offered = smaller.schema.offered_columns;
  if (offered.empty()) offered = model.schema.input_columns();
  if (offered == smaller.schema.input_columns() || model.schema.windowing) offered.clear();
  for (const CurvePoint& point : model.curve) {
    const bool keeps = point.kept && point.parameters < best->parameters;
    smaller.curve.push_back(keeps ? point
                                  : CurvePoint{point.hidden, point.parameters, point.error});
  }
  return smaller;
}

}  // namespace growmlp
