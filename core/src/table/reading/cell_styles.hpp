// How a workbook shows a number, where that changes its meaning.
#pragma once

#include <cstdint>
#include <string>

namespace growmlp::reading {

enum class CellStyle : std::uint8_t { number, percent, date, hours, minutes };

CellStyle built_in_style(size_t id);
/// Of a format such as "dd/mm/yy" or "0.0%".
CellStyle style_of(std::string_view format);
/// As a table's cell. Days count from 1900, or else from 1904.
std::string shown(double value, CellStyle style, bool from_1904);

}  // namespace growmlp::reading
