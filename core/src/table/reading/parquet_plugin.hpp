// Between the library and Arrow, which a plug-in links, or which Python has as pyarrow.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "table/reading/row_store.hpp"

namespace growmlp::reading {

/// With Arrow's reason. Any function below may throw it.
struct ParquetFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class ParquetFile {
 public:
  struct Field {
    std::string name;
    /// False for lists, records and raw bytes.
    bool has_cells = false;
    bool is_category = false;
  };

  ParquetFile() = default;
  ParquetFile(const ParquetFile&) = delete;
  ParquetFile& operator=(const ParquetFile&) = delete;
  virtual ~ParquetFile() = default;

  /// As the file states them.
  size_t rows = 0;
  size_t unpacked_bytes = 0;
  std::vector<Field> fields;
  /// The JSON that pandas adds, if any.
  std::string pandas;

  /// Moves to the next batch, and returns its rows. Zero at the end.
  virtual size_t next() = 0;
  /// A field's cells in that batch, which last until the next.
  virtual std::span<const TypedValue> cells(size_t field) = 0;
};

/// The bytes must outlast the result.
extern "C" void growmlp_open_parquet(std::string_view bytes, std::unique_ptr<ParquetFile>& file);

using ParquetOpener = std::unique_ptr<ParquetFile> (*)(std::string_view bytes,
                                                       const std::string& source);
/// In place of the plug-in, from now on.
void open_parquet_by(ParquetOpener opener);

}  // namespace growmlp::reading
