#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

#include "growmlp/error.hpp"
#include "table/reading/archive.hpp"
#include "table/reading/formats.hpp"

namespace growmlp::reading {
namespace {

/// Of gzip, bzip2, xz, zstd, lz4 and zip.
constexpr auto kMagics = std::to_array<std::string_view>(
    {"\x1F\x8B", "BZh", "\xFD\x37zXZ", "\x28\xB5\x2F\xFD", "\x04\x22\x4D\x18", "PK\x03\x04"});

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
  constexpr size_t kTarMagicPlace = 257;
  const std::string_view tar = bytes.substr(std::min(bytes.size(), kTarMagicPlace), 8);
  // zstd may start with a frame to skip, as pzstd writes it.
  const bool skips = bytes.size() > 4 && bytes.substr(1, 3) == "\x2A\x4D\x18" && bytes[0] / 16 == 5;
  return skips || (tar.starts_with("ustar") && tar.find('\0') != std::string_view::npos) ||
         std::ranges::any_of(kMagics, [&](auto magic) { return bytes.starts_with(magic); });
}

Bytes unpacked(const Bytes& bytes, const std::string& source, size_t& room) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}.", source, cause));
  };
  if (is_damaged_gzip(bytes.view, room)) {
    refuse(
        "cannot unpack it: it is cut short, or its checksum is wrong. Copy or download it again");
  }
  Archive archive(bytes.view, source, room);
  TextSpool spool(source);
  if (archive.next()) {
    archive.read([&](std::string_view block) { spool.append(block); });
    if (const auto second = archive.next()) {
      refuse(second->ends_with(".npy")
                 ? "it is an .npz of several arrays. Save one table with numpy.save"
                 : "the archive holds several files. Unpack it, and give the folder");
    }
  }
  return spool.finish();
}

}  // namespace growmlp::reading
