// The format is that of numpy.lib.format, versions 1 to 3.
#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/reading/formats.hpp"

namespace growmlp::reading {
namespace {

static_assert(std::endian::native == std::endian::little);

/// What follows a key in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trimmed(header.substr(colon + 1));
}

/// Empty unless the text starts with a tuple of whole numbers.
std::vector<size_t> read_shape(std::string_view text) {
  std::vector<size_t> shape;
  if (!text.starts_with('(')) return {};
  for (text = trimmed(text.substr(1)); !text.starts_with(')');) {
    const auto [stop, error] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    text = trimmed(text.substr(stop - text.data()));
    // As Python 2 wrote a long integer.
    if (text.starts_with('L')) text = trimmed(text.substr(1));
    if (error != std::errc{} || !(text.starts_with(',') || text.starts_with(')'))) return {};
    if (text.starts_with(',')) text = trimmed(text.substr(1));
  }
  return shape;
}

}  // namespace

Table read_npy(const Bytes& bytes, const std::string& source) {
  const auto require = [&](bool condition, std::string_view cause) {
    if (!condition) throw InputError(fmt::format("{}: {}.", source, cause));
  };
  std::string_view rest = bytes.view;
  const auto take = [&](size_t count) {
    require(count <= rest.size(), "the .npy file is truncated within its header");
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  };
  require(take(kNpyMagic.size()) == kNpyMagic, "it is not a .npy file");
  const char version = take(2)[0];
  require(version >= 1 && version <= 3, "this version of the .npy format is unknown");
  size_t length = 0;
  size_t shift = 0;
  for (const char byte : take(version == 1 ? 2 : 4))
    length |= size_t{static_cast<unsigned char>(byte)} << std::exchange(shift, shift + 8);
  const std::string_view header = take(length);

  const std::string_view type = value_of(header, "descr");
  const std::string_view kind =
      type.substr(std::min(type.find_first_not_of("'\"<=|"), type.size()), 3);
  const bool narrow = kind == "f4'" || kind == "f4\"";
  require(narrow || kind == "f8'" || kind == "f8\"",
          fmt::format("the array's type is {}. Save it with .astype(float) or .astype('float32')",
                      quote(type.substr(0, type.find(',')))));
  const std::string_view order = value_of(header, "fortran_order");
  const std::vector<size_t> shape = read_shape(value_of(header, "shape"));
  require(order.starts_with("True") || order.starts_with("False"), "the .npy header is damaged");
  require(shape.size() == 1 || shape.size() == 2, "the array must be rows by columns");
  const size_t rows = shape[0];
  const size_t columns = shape.size() == 2 ? shape[1] : 1;
  require(columns >= 1 && columns <= kMostColumns,
          fmt::format("it has {} columns, and a table has from 1 to {}", columns, kMostColumns));
  const size_t size = narrow ? sizeof(float) : sizeof(double);
  require(rows <= rest.size() / size / columns,
          fmt::format("the .npy file is truncated: it has {} bytes for {} x {} numbers of {} bytes",
                      rest.size(), rows, columns, size));
  require(rows * columns * size == rest.size(), "the .npy file holds more than its first array");

  const bool by_columns = order.starts_with("True");
  const std::byte* values = std::as_bytes(std::span(rest)).data();
  Cells cells(source, {}, false);
  for (size_t c = 0; c < columns; ++c) {
    cells.add(std::to_string(c),
              {values + c * size * (by_columns ? rows : std::min<size_t>(rows, 1)),
               size * (by_columns ? 1 : columns),
               narrow ? Column::Type::float32 : Column::Type::float64, bytes.owner},
              rows);
  }
  return Table(std::move(cells));
}

}  // namespace growmlp::reading
