#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/row_store.hpp"

namespace growmlp {

Table reading::read_bytes(Bytes bytes, const std::string& source, const Layout& layout,
                          const WarningHandler& warn) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}.", source, cause));
  };
  if (is_packed(bytes.view)) bytes = unpacked(bytes, source);
  if (bytes.view.starts_with(kNpyMagic) || source.ends_with(".npy")) return read_npy(bytes, source);
  if (bytes.view.starts_with("\xD0\xCF\x11\xE0")) refuse(kWorkbook);
  if (bytes.view.starts_with("PAR1\x15")) refuse("it is a Parquet file. Save it as CSV or .npy");

  if (layout.encoding) bytes = to_utf8(bytes, *layout.encoding, source);
  std::string_view text = bytes.view;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.substr(0, 1000).find('\0') != std::string_view::npos) refuse(kNotText);
  // Options of the layout say that it is a plain table.
  if (!layout.skip && !layout.separator) {
    if (auto table = read_arff(text, source, warn)) return *table;
    if (auto table = read_fann(text, source)) return *table;
  }
  return read_csv(bytes, text, source, layout, warn);
}

Table read_table(const std::filesystem::path& path, const Layout& layout,
                 const WarningHandler& warn) {
  return reading::read_bytes(reading::open_bytes(path), reading::source_name(path), layout, warn);
}

}  // namespace growmlp
