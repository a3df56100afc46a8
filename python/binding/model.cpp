#include "arrays.hpp"
#include "frontend/column_lists.hpp"
#include "frontend/output.hpp"
#include "frontend/pickle.hpp"
#include "frontend/prediction.hpp"
#include "frontend/values.hpp"
#include "growmlp/explain.hpp"

namespace growmlp::python {
namespace {

nb::list curve_of(const Model& model) {
  nb::list points;
  for (const CurvePoint& point : model.curve)
    points.append(nb::make_tuple(point.hidden, point.parameters, point.error));
  return points;
}

/// Its length and its channels, or None.
nb::object window_of(const Model& model) {
  const std::optional<Windowing>& windowing = model.schema.windowing;
  if (!windowing) return nb::none();
  return nb::make_tuple(windowing->length, needed_columns(model.schema));
}

nb::tuple predict_rows(const Model& model, const ArrayTable& cells, const Hardware& hardware,
                       const nb::callable& warn, bool strict) {
  auto [values, classes] = released(warn, [&](const WarningHandler& keep) {
    return predict(model, cells.table(), hardware, strict ? refuse_strictly : keep);
  });
  return nb::make_tuple(to_array(std::move(values)), to_array(std::move(classes)));
}

nb::object last_states(const Model& model, const ArrayTable& cells, const Hardware& hardware,
                       const nb::callable& warn) {
  return to_array(released(warn, [&](const WarningHandler& keep) {
    return last_hidden_states(model, cells.table(), hardware, keep);
  }));
}

nb::tuple export_to(const Model& model, const std::string& path, const std::string& precision,
                    bool plain, const nb::callable& warn) {
  const auto type = Typed{"--precision", precision}.choice<NumberType>();
  const Exported exported = released(warn, [&](const WarningHandler& keep) {
    return export_model(model, path_of(path), type, keep, plain ? OnnxForm::plain : OnnxForm::full);
  });
  return nb::make_tuple(exported.bytes, exported.largest_difference, exported.flash_bytes,
                        exported.stack_bytes, exported.stream_bytes);
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("load", [](const std::string& path) { return load_model(path_of(path)); })
      .def("save",
           [](const Model& model, const std::string& path) { save_model(model, path_of(path)); })
      .def("export", export_to)
      .def("predict", predict_rows)
      .def("last_states", last_states)
      .def("targets", [](const Model& model) { return model.schema.target_columns(); })
      .def("exposure",
           [](const Model& model) {
             return model.schema.exposure ? std::optional(model.schema.exposure->name)
                                          : std::nullopt;
           })
      .def("window", window_of)
      .def("input_columns", [](const Model& model) { return model.schema.input_columns(); })
      .def("threshold", [](const Model& model) { return model.threshold; })
      .def("curve", curve_of)
      .def("classes", [](const Model& model) { return model.schema.classes; })
      .def("columns", [](const Model& model) { return model.schema.columns; })
      .def("inputs", [](const Model& model) { return model.schema.inputs.size(); })
      .def("hidden", [](const Model& model) { return model.network.shape.hidden_sizes(); })
      .def("parameters", [](const Model& model) { return model.parameters(); })
      .def("__getstate__", [](const Model& model) { return pickled(model); })
      .def("__setstate__",
           [](Model* model, const std::string& text) { new (model) Model(unpickled(text)); });
}

}  // namespace growmlp::python
