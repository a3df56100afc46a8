// The command as a Python module, which is how a wheel holds it. Python lends it pyarrow.
#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "commands.hpp"
#include "frontend/parquet.hpp"
#include "growmlp/error.hpp"

namespace growmlp::cli {
namespace {

namespace nb = nanobind;
using reading::TypedValue;

template <class Work>
auto asking_pyarrow(const Work& work) try {
  return work();
} catch (const nb::python_error& fault) {
  throw reading::ParquetFault(nb::str(fault.value()).c_str());
}

/// Asks a ParquetFile of python/growmlp/_parquet.py.
class PyarrowFile final : public reading::ParquetFile {
 public:
  explicit PyarrowFile(nb::object file) : file_(std::move(file)) {
    rows = nb::cast<size_t>(file_.attr("rows"));
    unpacked_bytes = nb::cast<size_t>(file_.attr("unpacked_bytes"));
    pandas = nb::cast<std::string>(file_.attr("pandas"));
    for (const auto& [name, has_cells, is_category] :
         nb::cast<std::vector<std::tuple<std::string, bool, bool>>>(file_.attr("fields"))) {
      fields.push_back({name, has_cells, is_category});
    }
    columns_.resize(fields.size());
  }

  size_t next() override {
    return batch_rows_ = asking_pyarrow([&] { return nb::cast<size_t>(file_.attr("next")()); });
  }

  std::span<const TypedValue> cells(size_t field) override {
    auto [numbers, texts] = asking_pyarrow([&] {
      return nb::cast<std::pair<nb::bytes, std::vector<std::string>>>(file_.attr("cells")(field));
    });
    Column& column = columns_[field];
    column.texts = std::move(texts);
    column.cells.assign(batch_rows_, {});
    const char* bytes = numbers.c_str();
    for (size_t row = 0; row < numbers.size() / sizeof(double); ++row)
      std::memcpy(&column.cells.at(row).number, bytes + row * sizeof(double), sizeof(double));
    for (size_t row = 0; row < column.texts.size(); ++row)
      column.cells.at(row).text = trimmed(column.texts[row]);
    return column.cells;
  }

 private:
  struct Column {
    std::vector<TypedValue> cells;
    std::vector<std::string> texts;
  };

  nb::object file_;
  size_t batch_rows_ = 0;
  std::vector<Column> columns_;
};

std::unique_ptr<reading::ParquetFile> open_by_pyarrow(std::string_view bytes,
                                                      const std::string& source) {
  if (nb::module_::import_("importlib.util").attr("find_spec")("pyarrow").is_none())
    throw InputError(source + ": it is a Parquet file. To read those, run `pip install pyarrow`.");
  const nb::object view = nb::steal(PyMemoryView_FromMemory(
      const_cast<char*>(bytes.data()), static_cast<Py_ssize_t>(bytes.size()), PyBUF_READ));
  return asking_pyarrow([&] {
    return std::make_unique<PyarrowFile>(
        nb::module_::import_("growmlp._parquet").attr("ParquetFile")(view));
  });
}

}  // namespace
}  // namespace growmlp::cli

NB_MODULE(_command, module) {
  module.def("run", [](const std::vector<nanobind::bytes>& line) {
    growmlp::reading::open_parquet_by(growmlp::cli::open_by_pyarrow);
    std::vector<std::string> words;
    words.reserve(line.size());
    for (const nanobind::bytes& word : line) words.emplace_back(word.c_str(), word.size());
    return growmlp::cli::run_command_line(words);
  });
}
