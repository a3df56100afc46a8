#include "arrays.hpp"
#include "table/cells.hpp"

namespace growmlp::python {
namespace {

/// The table reads the array where it lies.
template <class Real>
void add_numbers(Cells& cells, const std::string& name,
                 nb::ndarray<const Real, nb::ndim<1>, nb::device::cpu> values) {
  const Column column{reinterpret_cast<const std::byte*>(values.data()),
                      static_cast<size_t>(values.stride(0)) * sizeof(Real),
                      sizeof(Real) == sizeof(float) ? Column::Type::float32 : Column::Type::float64,
                      std::make_shared<decltype(values)>(values)};
  cells.add(name, column, values.size());
}

void add_texts(Cells& cells, const std::string& name, const std::vector<std::string>& texts,
               const nb::ndarray<const std::int64_t, nb::ndim<1>, nb::device::cpu>& codes) {
  Table distinct(cells.source());
  distinct.add_text_column(name, texts);
  const auto coded = std::make_shared<std::vector<Cell>>(codes.size());
  for (size_t row = 0; row < codes.size(); ++row)
    (*coded)[row] = codes(row) < 0 ? Cell(NAN) : distinct.cells().at(0, codes(row));
  cells.add(name,
            {std::as_bytes(std::span(*coded)).data(), sizeof(Cell), Column::Type::cell, coded,
             distinct.cells().column(0).texts},
            codes.size());
}

}  // namespace

void bind_table(nb::module_& module) {
  nb::class_<Cells>(module, "Cells")
      .def(
          "__init__", [](Cells* cells, bool named) { new (cells) Cells("X", {}, named); },
          nb::arg("named"))
      .def("add_numbers", add_numbers<double>)
      .def("add_numbers", add_numbers<float>)
      .def("add_texts", add_texts);
}

}  // namespace growmlp::python
