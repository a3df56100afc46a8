#include "growmlp/fit.hpp"

#include <chrono>

#include "arrays.hpp"
#include "frontend/column_lists.hpp"
#include "frontend/method_options.hpp"
#include "frontend/summary.hpp"

namespace growmlp::python {
namespace {

AutomaticMethod& automatic_in(FitOptions& options, const std::string& argument) {
  auto* automatic = std::get_if<AutomaticMethod>(&options.method);
  if (automatic == nullptr) throw InputError(argument + " has a meaning only with --method auto.");
  return *automatic;
}

/// Hands rows to a Python function, along with the classes whose probabilities it must give.
void ask_python(const nb::callable& teacher, FitOptions& options) {
  const auto classes = std::make_shared<Names>();
  options.on_schema = [classes](const Schema& schema) { *classes = schema.classes; };
  automatic_in(options, "teacher").teacher = Teacher([&teacher, classes](const Table& rows) {
    const nb::gil_scoped_acquire acquire;
    const auto answers = nb::cast<nb::ndarray<const double, nb::ndim<1>, nb::c_contig>>(
        teacher(nb::cast(rows, nb::rv_policy::copy), *classes));
    return std::vector<double>(answers.data(), answers.data() + answers.size());
  });
}

nb::tuple fit_cells(const ArrayTable& cells, const FitOptions& given,
                    const std::optional<nb::callable>& teacher,
                    const std::optional<nb::callable>& criterion,
                    const std::optional<nb::callable>& progress, const nb::callable& warn) {
  FitOptions options = given;
  options.cancelled = signal_check();
  if (teacher) ask_python(*teacher, options);
  if (criterion) {
    auto* iro = std::get_if<IroMethod>(&options.method);
    if (iro == nullptr) throw InputError("--criterion has a meaning only with --method iro.");
    iro->own_criterion = criterion_from(criterion);
  }
  if (progress) {
    options.on_progress = [&](const Progress& now) {
      const nb::gil_scoped_acquire acquire;
      (*progress)(now.rows, now.units, now.error);
    };
  }
  Fitted fitted = released(warn, [&](const WarningHandler& keep) {
    options.on_warning = keep;
    return fit(cells.table(), options);
  });
  // Weights and groups came beside X, and are not expected in it later.
  for (const std::string& name : options.roles.ignored)
    std::erase(fitted.model.schema.columns, name);
  const std::string summary = summary_json(fitted);
  return nb::make_tuple(std::move(fitted.model), summary);
}

void make_options(FitOptions* made, const std::string& method,
                  const std::map<std::string, std::string>& given, const Hardware& hardware,
                  std::uint64_t seed, const std::optional<std::string>& max_units,
                  const std::optional<std::string>& precision,
                  const std::optional<std::string>& cv) {
  FitOptions options{.method = make_method(method, given), .hardware = hardware, .seed = seed};
  if (max_units) options.max_units = Typed{"--max-units", *max_units}.count();
  if (precision) options.precision = Typed{"--precision", *precision}.choice<Precision>();
  if (cv) options.cv = Typed{"--cv", *cv}.count();
  new (made) FitOptions(std::move(options));
}

}  // namespace

// Taking the GIL at every step would wait on other threads.
std::function<bool()> signal_check() {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPause{100};
  return [last = Clock::now()]() mutable {
    if (Clock::now() - last < kPause) return false;
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    last = Clock::now();
    return false;
  };
}

void bind_fit(nb::module_& module) {
  nb::class_<FitOptions>(module, "FitOptions")
      .def("__init__", make_options, nb::arg("method"), nb::arg("given"), nb::arg("hardware"),
           nb::arg("seed"), nb::arg("max_units").none(), nb::arg("precision").none(),
           nb::arg("cv").none())
      .def(
          "set_directions",
          [](FitOptions& options, const std::optional<std::string>& target, const Names& increasing,
             const Names& decreasing) {
            AutomaticMethod& method = automatic_in(options, "monotonic_cst");
            std::ranges::copy(increasing,
                              std::back_inserter(target ? method.by_target[*target].increasing
                                                        : method.increasing));
            std::ranges::copy(decreasing,
                              std::back_inserter(target ? method.by_target[*target].decreasing
                                                        : method.decreasing));
          },
          nb::arg("target").none(), nb::arg("increasing"), nb::arg("decreasing"))
      .def(
          "set_bounds",
          [](FitOptions& options, const std::optional<std::string>& target, double low,
             double high) {
            AutomaticMethod& method = automatic_in(options, "bounds");
            (target ? method.by_target[*target].bounds : method.bounds) = {low, high};
          },
          nb::arg("target").none(), nb::arg("low"), nb::arg("high"))
      .def(
          "set_reading",
          [](FitOptions& options, const Names& missing, const Names& kept,
             const std::optional<std::string>& dates, bool keep_last_row) {
            options.roles.missing = missing;
            options.roles.kept = kept;
            if (dates) options.roles.dates = Typed{"--dates", *dates}.choice<DateOrder>();
            options.roles.keep_last_row = keep_last_row;
          },
          nb::arg("missing"), nb::arg("keep"), nb::arg("dates").none(), nb::arg("keep_last_row"))
      .def("set_window",
           [](FitOptions& options, size_t length, const Names& channels) {
             options.window = {length};
             options.roles.kept = channels;
           })
      .def("set_validation",
           [](FitOptions& options, const ArrayTable& cells) {
             automatic_in(options, "X_val").validation = cells.table();
           })
      .def("set_roles", [](FitOptions& options, bool classify, const Names& targets,
                           const Names& ignored, const Names& categories, const Names& classes) {
        options.roles = {targets, ignored, classify ? Task::classify : Task::regress, categories,
                         classes};
      });
  nb::class_<Table>(module, "Rows")
      .def("numbers", [](const Table& rows,
                         const std::string& name) { return to_array(column_numbers(rows, name)); })
      .def("texts", [](const Table& rows, const std::string& name) {
        const size_t column = rows.find(name);
        Names texts(rows.rows());
        for (size_t row = 0; row < texts.size(); ++row) texts[row] = rows.text(column, row);
        return texts;
      });
  module.attr("FILE_COLUMN") = kFileColumn;
  module.def("fit", fit_cells, nb::arg("cells"), nb::arg("options"), nb::arg("teacher").none(),
             nb::arg("criterion").none(), nb::arg("progress").none(), nb::arg("warn"));
}

}  // namespace growmlp::python
