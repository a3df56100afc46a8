// In the growmlp::csv target, which alone needs libcsv.
#pragma once

#include <filesystem>

#include "growmlp/table.hpp"

namespace growmlp {

/// Reads comma-separated UTF-8 text under a header. Throws InputError, naming the line, on a fault.
Table read_csv(const std::filesystem::path& path);

}  // namespace growmlp
