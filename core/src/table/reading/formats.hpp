#pragma once

#include "growmlp/table_file.hpp"
#include "table/reading/bytes.hpp"

namespace growmlp::reading {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The table points into the bytes.
Table read_npy(const Bytes& bytes, const std::string& source);
Table read_csv(const Bytes& bytes, const std::string& source, const Layout& layout,
               const WarningHandler& warn);

}  // namespace growmlp::reading
