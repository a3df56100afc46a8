#include "arrays.hpp"

namespace growmlp::python {
namespace {

template <class Value>
using Vector = nb::ndarray<const Value, nb::ndim<1>, nb::device::cpu>;

template <class Value>
ArrayColumn<Value> as_column(const Vector<Value>& array) {
  return {array.data(), array.size(), array.stride(0), std::make_shared<Vector<Value>>(array)};
}

template <class Real>
void add_numbers(ArrayTable& table, const std::string& name, const Vector<Real>& values) {
  table.add_numbers(name, as_column<Real>(values));
}

void add_sparse(ArrayTable& table, const std::string& name, size_t rows,
                const Vector<std::int64_t>& places, const Vector<double>& values) {
  table.add_sparse(name, rows, as_column<std::int64_t>(places), as_column<double>(values));
}

void add_texts(ArrayTable& table, const std::string& name, const std::vector<std::string>& texts,
               const Vector<std::int64_t>& codes) {
  table.add_texts(name, texts, as_column<std::int64_t>(codes));
}

}  // namespace

void bind_table(nb::module_& module) {
  nb::class_<ArrayTable>(module, "Cells")
      .def(nb::init<bool>(), nb::arg("named"))
      .def("add_numbers", add_numbers<double>)
      .def("add_numbers", add_numbers<float>)
      .def("add_sparse", add_sparse)
      .def("add_texts", add_texts);
}

}  // namespace growmlp::python
