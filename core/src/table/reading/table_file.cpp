// Tells a file's format by its first bytes.
#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/text.hpp"
#include "table/reading/archive.hpp"
#include "table/reading/formats.hpp"
#include "table/reading/records.hpp"
#include "table/reading/row_store.hpp"

namespace growmlp::reading {
namespace {

using namespace std::string_view_literals;

/// What each starts with, and its name.
constexpr auto kUnreadFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\xD0\xCF\x11\xE0", "an old .xls workbook, or one with a password"},
    {"ARROW1\0"sv, "an Arrow or Feather file"},
    {"PARE\x1C", "an encrypted Parquet file"},
    {"ORC\n", "an ORC file"},
    {"Obj\x01", "an Avro file"},
    {"\x89HDF", "an HDF5 file"},
    {"CDF\x01", "a NetCDF file"},
    {"CDF\x02", "a NetCDF file"},
    {"MATLAB 5.0 MAT", "a MATLAB file"},
    {"MATLAB 7.3 MAT", "a MATLAB file"},
    {"SQLite format 3", "an SQLite database"},
    {"\x80\x02", "a Python pickle"},
    {"\x80\x03", "a Python pickle"},
    {"\x80\x04", "a Python pickle"},
    {"\x80\x05", "a Python pickle"},
    {"X\n\0\0\0"sv, "an R data file"},
    {"RDX2\nX", "an R data file"},
    {"RDX3\nX", "an R data file"},
    {"$FL2@", "an SPSS file"},
    {"<stata_dta>", "a Stata file"},
    {"HEADER RECORD*******", "a SAS file"},
    {"\0\0\0\0\0\0\0\0\0\0\0\0\xC2\xEA\x81"sv, "a SAS file"},
    {"TDSm", "a TDMS file"},
    {"%PDF-", "a PDF document"},
    {"<?xml", "an XML document"},
    {"<!DOCTYPE", "a web page"},
    {"<!doctype", "a web page"},
    {"<html", "a web page"},
    {"<table", "a web page"},
    {"7z\xBC\xAF", "a 7z archive"},
    {"Rar!\x1A", "a RAR archive"},
    {"\x89PNG", "a picture"},
    {"\xFF\xD8\xFF", "a picture"},
});

bool is_parquet(std::string_view bytes) {
  return bytes.starts_with(kParquetMagic) && bytes.size() > 4 &&
         (bytes[4] == '\x15' || bytes.ends_with(kParquetMagic));
}

void refuse_unread_format(std::string_view bytes, const std::string& source) {
  const auto refuse = [&](std::string_view name) {
    throw InputError(fmt::format(
        "{}: it is {}, which growmlp does not read. Save the table as CSV, xlsx or Parquet.",
        source, name));
  };
  for (const auto& [magic, name] : kUnreadFormats) {
    // A header could start as some of these do, but would not go on in binary.
    const bool is_word =
        std::ranges::all_of(magic, [](char byte) { return is_letter(byte) || byte == '\n'; });
    if (bytes.starts_with(magic) && !(is_word && is_text(bytes.substr(0, 100)))) refuse(name);
  }
  if (bytes.starts_with("RIFF") && bytes.size() > 12 && bytes.substr(8, 4) == "WAVE")
    refuse("a WAV recording");
}

}  // namespace

bool needs_no_lines(std::string_view bytes) {
  return bytes.starts_with(kNpyMagic) || is_parquet(bytes) || is_packed(bytes) ||
         bytes.starts_with("[{");
}

Table read_bytes(Bytes bytes, const std::string& source, const Layout& layout,
                 const WarningHandler& warn) {
  // As in a zip of a workbook, or a tar of a compressed table.
  constexpr size_t kMostLayers = 3;
  size_t room = most_unpacked(bytes.view.size());
  for (size_t layer = 0; layer < kMostLayers && is_packed(bytes.view); ++layer) {
    if (auto table = read_workbook(bytes.view, source, room, layout, warn)) return *table;
    bytes = unpacked(bytes, source, room);
  }
  if (bytes.view.starts_with(kNpyMagic) || source.ends_with(".npy")) return read_npy(bytes, source);
  if (is_parquet(bytes.view)) return read_parquet(bytes, source, warn);
  refuse_unread_format(without_byte_order_mark(bytes.view), source);

  if (layout.encoding) bytes = to_utf8(bytes, *layout.encoding, source);
  const std::string_view text = without_byte_order_mark(bytes.view);
  if (text.substr(0, 1000).find('\0') != std::string_view::npos)
    throw InputError(fmt::format("{}: {}.", source, kNotText));
  // Options of the layout say that it is a plain table.
  if (!layout.skip && !layout.separator) {
    if (auto table = read_arff(text, source, warn)) return *table;
    if (auto table = read_fann(text, source)) return *table;
    if (auto table = read_json_records(text, source, warn)) return *table;
    if (auto table = read_libsvm(text, source, layout)) return *table;
  }
  return read_csv(bytes, text, source, layout, warn);
}

}  // namespace growmlp::reading
