#include <fmt/format.h>

#include <array>

#include "growmlp/error.hpp"
#include "table/reading/formats.hpp"

namespace growmlp {
namespace {

constexpr std::string_view kWorkbook =
    "an Excel workbook or another archive. Save the sheet as CSV";
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kOtherFormats{
    {{"PK\x03\x04", kWorkbook},
     {"\xD0\xCF\x11\xE0", kWorkbook},
     {"\x1F\x8B", "compressed. Unpack it, or pipe it in: zcat FILE | growmlp fit -"},
     {"PAR1\x15", "a Parquet file. Save it as CSV or .npy"}}};

}  // namespace

Table read_table(const std::filesystem::path& path, const Layout& layout,
                 const WarningHandler& warn) {
  const std::string source = path == "-" ? "standard input" : path.string();
  const reading::Bytes bytes = reading::open_bytes(path);
  if (bytes.view.starts_with(reading::kNpyMagic) || path.extension() == ".npy")
    return reading::read_npy(bytes, source);
  for (const auto& [magic, what] : kOtherFormats) {
    if (bytes.view.starts_with(magic)) throw InputError(fmt::format("{}: it is {}.", source, what));
  }
  return reading::read_csv(layout.encoding ? to_utf8(bytes, *layout.encoding, source) : bytes,
                           source, layout, warn);
}

}  // namespace growmlp
