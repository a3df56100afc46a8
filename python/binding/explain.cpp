#include "growmlp/explain.hpp"

#include "arrays.hpp"
#include "frontend/output.hpp"
#include "frontend/summary.hpp"
#include "growmlp/export.hpp"

namespace growmlp::python {
namespace {

/// Calls `explain` without the GIL.
template <class Explain, class... More>
auto of_cells(Explain explain, const Model& model, const ArrayTable& cells, More... more) {
  const nb::gil_scoped_release release;
  return explain(model, cells.table(), more...);
}

nb::tuple as_tuple(ByColumn all) {
  return nb::make_tuple(all.columns, to_array(std::move(all.values)));
}

}  // namespace

void bind_explanations(nb::module_& module) {
  module.def("intervals", [](const Model& model, const ArrayTable& cells, double coverage) {
    auto [low, high] = of_cells(predict_intervals, model, cells, coverage);
    return nb::make_tuple(to_array(std::move(low)), to_array(std::move(high)));
  });
  module.def("outside", [](const Model& model, const ArrayTable& cells) {
    return to_array(of_cells(outside_training, model, cells));
  });
  module.def("reasons", [](const Model& model, const ArrayTable& cells) {
    Reasons all = of_cells(reasons, model, cells);
    return nb::make_tuple(all.columns, to_array(std::move(all.values)),
                          to_array(std::move(all.baselines)));
  });
  module.def("derivatives", [](const Model& model, const ArrayTable& cells) {
    return as_tuple(of_cells(derivatives, model, cells));
  });
  module.def("importances", [](const Model& model) { return as_tuple(column_importances(model)); });
  module.def(
      "report",
      [](const Model& model, const std::string& summary, const std::string& path,
         const ArrayTable* cells) {
        const Fitted fitted{model, report_in(summary)};
        cells != nullptr ? write_report(fitted, cells->table(), path_of(path))
                         : write_report(fitted, path_of(path));
      },
      nb::arg("model"), nb::arg("summary"), nb::arg("path"), nb::arg("cells").none());
}

}  // namespace growmlp::python
