#include <algorithm>

#include "arrays.hpp"
#include "features/encoding.hpp"
#include "frontend/values.hpp"
#include "model/model_text.hpp"
#include "table/cells.hpp"

namespace growmlp::python {
namespace {

nb::list curve_of(const Model& model) {
  nb::list points;
  for (const CurvePoint& point : model.curve)
    points.append(nb::make_tuple(point.hidden, point.parameters, point.error));
  return points;
}

nb::tuple predict_rows(const Model& model, const Cells& cells, const Hardware& hardware,
                       const nb::callable& warn) {
  auto [values, classes] = released(warn, [&](const WarningHandler& keep) {
    return predict(model, Table(cells), hardware, keep);
  });
  return nb::make_tuple(to_array(std::move(values)), to_array(std::move(classes)));
}

/// Of the last hidden layer that has units. A linear model has none, and gives its scaled inputs.
nb::object last_states(const Model& model, const Cells& cells, const Hardware& hardware,
                       const nb::callable& warn) {
  return to_array(released(warn, [&](const WarningHandler& keep) {
    const Table table = with_schema_names(model.schema, Table(cells));
    inspect_inputs(model.schema, table, keep);
    const auto hidden = model.network.shape.hidden();
    for (size_t layer = hidden.size(); layer-- > 0;) {
      if (hidden[layer].units > 0) return hidden_states(model, table, layer, hardware);
    }
    const MemoryRows rows = in_memory(TableRows(model.schema, table, TableRows::Targets::zero));
    std::vector<double> inputs;
    for (size_t row = 0; row < rows.rows(); ++row)
      std::ranges::copy(rows.inputs_of(row), std::back_inserter(inputs));
    return inputs;
  }));
}

nb::tuple export_to(const Model& model, const std::string& path, const std::string& precision,
                    const nb::callable& warn) {
  const auto type = Typed{"--precision", precision}.choice<NumberType>();
  const Exported exported = released(
      warn, [&](const WarningHandler& keep) { return export_model(model, path, type, keep); });
  return nb::make_tuple(exported.bytes, exported.largest_difference);
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("load", [](const std::string& path) { return load_model(path); })
      .def("save", [](const Model& model, const std::string& path) { save_model(model, path); })
      .def("export", export_to)
      .def("predict", predict_rows)
      .def("last_states", last_states)
      .def("targets", [](const Model& model) { return model.schema.target_columns(); })
      .def("curve", curve_of)
      .def("classes", [](const Model& model) { return model.schema.classes; })
      .def("columns", [](const Model& model) { return model.schema.columns; })
      .def("inputs", [](const Model& model) { return model.schema.inputs.size(); })
      .def("hidden", [](const Model& model) { return model.network.shape.hidden_sizes(); })
      .def("parameters", [](const Model& model) { return model.network.shape.parameter_count(); })
      // A pickle holds the model file, so it opens in later versions as that does.
      .def("__getstate__", [](const Model& model) { return model_to_text(model); })
      .def("__setstate__", [](Model* model, const std::string& text) {
        new (model) Model(model_from_text(text, "the pickle"));
      });
}

}  // namespace growmlp::python
