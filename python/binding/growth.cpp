#include "arrays.hpp"
#include "frontend/growth_steps.hpp"
#include "frontend/values.hpp"

namespace growmlp::python {
namespace {

void make_steps(GrowthSteps* made, const ArrayTable& cells, const FitOptions& options,
                const std::string& activation, bool cascade, double decay, double validation_share,
                const nb::callable& warn) {
  const GrowthSteps::Options own{
      {0, Typed{"--activation", activation}.choice<Activation>(), cascade},
      decay,
      validation_share,
      options.seed};
  released(warn, [&](const WarningHandler& keep) {
    return new (made) GrowthSteps(cells.table(), options.roles, own, options.hardware, keep);
  });
}

std::vector<Learner> train_all(GrowthSteps& steps, std::vector<Learner> learners,
                               const std::string& optimiser, size_t evaluations,
                               const std::optional<nb::callable>& criterion) {
  const Training training{.optimiser = Typed{"--optimiser", optimiser}.choice<Optimiser>(),
                          .evaluations = evaluations,
                          .tolerance = 1e-8,
                          .should_stop = signal_check(),
                          .criterion = criterion_from(criterion)};
  const nb::gil_scoped_release release;
  return steps.train(std::move(learners), training);
}

}  // namespace

void bind_growth(nb::module_& module) {
  nb::class_<Learner>(module, "Learner")
      .def("criterion", [](const Learner& learner) { return learner.losses.criterion; })
      .def("parameters",
           [](const Learner& learner) { return learner.network.shape.parameter_count(); })
      .def("units",
           [](const Learner& learner) { return learner.network.shape.hidden().back().units; })
      .def("width",
           [](const Learner& learner) { return learner.network.shape.hidden().back().width; })
      .def("weights", [](const Learner& learner) { return to_array(learner.network.weights); });
  nb::class_<GrowthSteps>(module, "GrowthSteps")
      .def("__init__", make_steps)
      .def("start", &GrowthSteps::start)
      .def("screen",
           [](GrowthSteps& steps, const Learner& parent, size_t count, double shortest,
              double longest, size_t keep) {
             return steps.screen(parent, {count, shortest, longest}, keep);
           })
      .def("add", [](GrowthSteps& steps, const Learner& parent,
                     const std::vector<double>& unit) { return steps.add(parent, unit); })
      .def("train", train_all, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("drop_units", &GrowthSteps::drop_units)
      .def("drop_weights", &GrowthSteps::drop_weights)
      .def("held_out_criterion", &GrowthSteps::held_out_criterion)
      .def("model", &GrowthSteps::model);
}

}  // namespace growmlp::python
