#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "features/scaling.hpp"

namespace growmlp::exporting {

/// `predict` reads 1.0 as the level 1, and NA as missing, where an export can only compare texts.
/// These are the usual texts, beside the levels themselves, that it takes for an exported one or,
/// with no index, for a missing value.
std::map<std::string, std::optional<size_t>> other_spellings(
    const ColumnEncoding& column, std::span<const std::string> missing_marks);

}  // namespace growmlp::exporting
