#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "frontend/array_table.hpp"
#include "growmlp/criterion.hpp"
#include "growmlp/model.hpp"

namespace growmlp::python {

namespace nb = nanobind;

/// A flat NumPy array that takes over the values.
template <class Value>
nb::object to_array(std::vector<Value> values) {
  auto* kept = new std::vector<Value>(std::move(values));
  const nb::capsule owner(
      kept, [](void* held) noexcept { delete static_cast<std::vector<Value>*>(held); });
  return nb::cast(nb::ndarray<nb::numpy, Value>(kept->data(), {kept->size()}, owner));
}

/// Runs the work without the GIL, and then raises the warnings that it gave.
template <class Work>
auto released(const nb::callable& warn, const Work& work) {
  std::vector<std::string> messages;
  const WarningHandler keep = [&](const std::string& message) { messages.push_back(message); };
  auto result = [&] {
    const nb::gil_scoped_release release;
    return work(keep);
  }();
  for (const std::string& message : messages) warn(message);
  return result;
}

/// Takes the GIL for each call. The function must outlive the result, and None gives an empty one.
LayerCriterion criterion_from(const std::optional<nb::callable>& function);
/// Lets Python raise KeyboardInterrupt.
std::function<bool()> signal_check();

void bind_growth(nb::module_& module);
void bind_table(nb::module_& module);
void bind_model(nb::module_& module);
void bind_explanations(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_criterion(nb::module_& module);

}  // namespace growmlp::python
