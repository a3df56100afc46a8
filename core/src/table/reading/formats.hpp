#pragma once

#include "growmlp/table_file.hpp"
#include "table/reading/bytes.hpp"

namespace growmlp::reading {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::string_view kParquetMagic = "PAR1";

/// The table points into the bytes.
Table read_npy(const Bytes& bytes, const std::string& source);
/// `text` is in the bytes, which are released as it is read.
Table read_csv(const Bytes& bytes, std::string_view text, const std::string& source, Layout layout,
               const WarningHandler& warn);

/// Weka's format, and FANN's for training data. Each is empty if the text is not of its kind.
std::optional<Table> read_arff(std::string_view text, const std::string& source,
                               const WarningHandler& warn);
std::optional<Table> read_fann(std::string_view text, const std::string& source);

/// The same for JSON records, in an array or one after another, and for LIBSVM.
std::optional<Table> read_json_records(std::string_view text, const std::string& source,
                                       const WarningHandler& warn);
std::optional<Table> read_libsvm(std::string_view text, const std::string& source,
                                 const Layout& layout);

/// Empty unless the bytes are a zip that holds an Excel workbook. `room` is as for an Archive.
std::optional<Table> read_workbook(std::string_view bytes, const std::string& source, size_t& room,
                                   Layout layout, const WarningHandler& warn);
Table read_parquet(const Bytes& bytes, const std::string& source, const WarningHandler& warn);

/// Whether a file that starts so may have lines of any length.
bool needs_no_lines(std::string_view bytes);
/// Whether the bytes start as a compressed file or an archive does.
bool is_packed(std::string_view bytes);
/// The one file within.
Bytes unpacked(const Bytes& bytes, const std::string& source, size_t& room);

/// Any of them, by its first bytes.
Table read_bytes(Bytes bytes, const std::string& source, const Layout& layout,
                 const WarningHandler& warn);

}  // namespace growmlp::reading
