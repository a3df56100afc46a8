#pragma once

#include "growmlp/table_file.hpp"
#include "table/reading/bytes.hpp"

namespace growmlp::reading {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::string_view kWorkbook =
    "it is an Excel workbook or another document. Save the sheet as CSV";

/// The table points into the bytes.
Table read_npy(const Bytes& bytes, const std::string& source);
/// `text` is in the bytes, which are released as it is read.
Table read_csv(const Bytes& bytes, std::string_view text, const std::string& source, Layout layout,
               const WarningHandler& warn);

/// Weka's format, and FANN's for training data. Each is empty if the text is not of its kind.
std::optional<Table> read_arff(std::string_view text, const std::string& source,
                               const WarningHandler& warn);
std::optional<Table> read_fann(std::string_view text, const std::string& source);

/// Whether the bytes start as a compressed file or an archive does.
bool is_packed(std::string_view bytes);
/// The one file within.
Bytes unpacked(const Bytes& bytes, const std::string& source);

/// Any of them, by its first bytes.
Table read_bytes(Bytes bytes, const std::string& source, const Layout& layout,
                 const WarningHandler& warn);

}  // namespace growmlp::reading
