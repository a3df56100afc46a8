#include "frontend/unicode.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

namespace growmlp {

bool is_utf8(std::string_view bytes) {
  const nanobind::gil_scoped_acquire acquire;
  const nanobind::object decoded = nanobind::steal(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), nullptr));
  if (!decoded.is_valid()) PyErr_Clear();
  return decoded.is_valid();
}

std::string unicode_normal_form(std::string_view text, bool fold_case) {
  if (!is_utf8(text)) return std::string(text);
  const nanobind::gil_scoped_acquire acquire;
  const nanobind::object normalize = nanobind::module_::import_("unicodedata").attr("normalize");
  const nanobind::object apart = normalize("NFD", nanobind::str(text.data(), text.size()));
  return nanobind::cast<std::string>(
      normalize("NFC", fold_case ? apart.attr("casefold")() : apart));
}

}  // namespace growmlp
