#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "table/reading/formats.hpp"

namespace growmlp::reading {
namespace {

/// Of gzip, bzip2, xz, zstd, lz4 and zip.
constexpr auto kMagics = std::to_array<std::string_view>(
    {"\x1F\x8B", "BZh", "\xFD\x37zXZ", "\x28\xB5\x2F\xFD", "\x04\x22\x4D\x18", "PK\x03\x04"});

/// Folders, and the notes that macOS adds to an archive.
bool is_clutter(archive_entry* entry, const std::filesystem::path& path) {
  return archive_entry_filetype(entry) != AE_IFREG || path.filename() == ".DS_Store" ||
         path.filename().string().starts_with("._");
}

/// libarchive does not test a gzip file's checksums, and zlib does. It gives up after `most` bytes.
bool is_damaged_gzip(std::string_view bytes, size_t most) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  std::array<Bytef, 1U << 16U> block{};
  int status = Z_STREAM_END;
  // A file may be several members, one after another.
  for (size_t total = 0; total <= most && (status == Z_OK || (status == Z_STREAM_END &&
                                                              bytes.starts_with(kMagics[0])));
       total += block.size() - stream.avail_out) {
    if (status == Z_STREAM_END) inflateReset(&stream);
    const auto offered = static_cast<uInt>(std::min(bytes.size(), block.size()));
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = offered;
    stream.next_out = block.data();
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
    bytes.remove_prefix(offered - stream.avail_in);
  }
  inflateEnd(&stream);
  return status != Z_OK && status != Z_STREAM_END;
}

}  // namespace

bool is_packed(std::string_view bytes) {
  // A header could start with BZh, but not go on with a block's magic number.
  if (bytes.starts_with("BZh")) return bytes.size() > 4 && bytes.substr(4).starts_with("1AY&SY");
  return std::ranges::any_of(kMagics, [&](auto magic) { return bytes.starts_with(magic); });
}

Bytes unpacked(const Bytes& bytes, const std::string& source) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(),
                                                                     archive_read_free);
  archive* const reader = owner.get();
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}.", source, cause));
  };
  const auto checked = [&](auto status) {
    const char* cause = status < ARCHIVE_WARN ? archive_error_string(reader) : "";
    if (status < ARCHIVE_WARN)
      refuse(fmt::format("cannot unpack it: {}", cause != nullptr ? cause : "it is damaged"));
    return status;
  };
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_filter_lz4, archive_read_support_format_zip,
                             archive_read_support_format_tar, archive_read_support_format_raw,
                             archive_read_support_format_empty})
    support(reader);
  checked(archive_read_open_memory(reader, bytes.view.data(), bytes.view.size()));

  const size_t most = std::max(kAlwaysUnpacked, kMostExpansion * bytes.view.size());
  if (is_damaged_gzip(bytes.view, most)) {
    refuse(
        "cannot unpack it: it is cut short, or its checksum is wrong. Copy or download it again");
  }
  TextSpool spool(source);
  size_t files = 0;
  size_t total = 0;
  std::array<char, 1U << 16U> block{};
  for (archive_entry* entry = nullptr;
       checked(archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
    const char* name = archive_entry_pathname(entry);
    const std::filesystem::path path = name != nullptr ? name : "";
    if (path == "[Content_Types].xml" || path == "mimetype" || path.string().starts_with("xl/") ||
        path.string().starts_with("docProps/") || path.string().starts_with("_rels/"))
      refuse(kWorkbook);
    const bool wanted = !is_clutter(entry, path);
    if (wanted && ++files > 1) {
      refuse(path.extension() == ".npy"
                 ? "it is an .npz of several arrays. Save one table with numpy.save"
                 : "the archive holds several files. Unpack the table");
    }
    for (la_ssize_t count = 0;
         (count = archive_read_data(reader, block.data(), block.size())) != 0;) {
      checked(count < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
      if (wanted) spool.append({block.data(), static_cast<size_t>(count)});
      total += count;
      if (total > most) {
        refuse(fmt::format(
            "it expands past the limit of {} times its size. If that is right, unpack it first",
            kMostExpansion));
      }
    }
  }
  return spool.finish();
}

}  // namespace growmlp::reading
