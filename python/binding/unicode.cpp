#include "frontend/unicode.hpp"

#include <nanobind/nanobind.h>

namespace growmlp {

bool is_utf8(std::string_view bytes) {
  const nanobind::gil_scoped_acquire acquire;
  const nanobind::object decoded = nanobind::steal(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), nullptr));
  if (!decoded.is_valid()) PyErr_Clear();
  return decoded.is_valid();
}

}  // namespace growmlp
