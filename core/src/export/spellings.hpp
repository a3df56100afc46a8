#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

namespace growmlp::exporting {

/// `predict` reads 1.0 as the level 1, and NA as missing, where an export can only compare texts.
/// These are the usual texts, beside the levels themselves, that it takes for one of them or, with
/// no index, for a missing value.
std::map<std::string, std::optional<size_t>> other_spellings(
    std::span<const std::string> levels, std::span<const std::string> missing_marks);

}  // namespace growmlp::exporting
