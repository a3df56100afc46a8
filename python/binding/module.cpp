// The private half of the Python package. python/growmlp/_core.pyi gives its types.
#include "arrays.hpp"
#include "frontend/values.hpp"
#include "growmlp/error.hpp"
#include "growmlp/version.hpp"

NB_MODULE(_core, module) {
  using namespace growmlp;
  using namespace growmlp::python;
  module.attr("version") = GROWMLP_VERSION;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  nb::class_<Hardware>(module, "Hardware")
      .def(
          "__init__",
          [](Hardware* made, const std::string& device, const std::optional<std::string>& threads,
             const std::string& gpu) {
            Hardware hardware{.device = Typed{"--device", device}.choice<Device>(),
                              .gpu = Typed{"--device", gpu}.count()};
            if (threads) hardware.threads = Typed{"--n-threads", *threads}.count();
            new (made) Hardware(hardware);
          },
          nb::arg("device"), nb::arg("threads").none(), nb::arg("gpu"));
  bind_table(module);
  bind_model(module);
  bind_explanations(module);
  bind_fit(module);
  bind_growth(module);
  bind_criterion(module);
}
