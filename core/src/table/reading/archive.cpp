#include "table/reading/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "growmlp/error.hpp"
#include "support/limits.hpp"

namespace growmlp::reading {

namespace {

/// Not a filesystem::path, since a name need not be text.
std::string name_of(archive_entry* entry) {
  if (const char* name = archive_entry_pathname(entry)) return name;
  // On Windows, a name beyond the locale is only to be had wide.
  const wchar_t* wide = archive_entry_pathname_w(entry);
  return wide == nullptr ? "" : std::filesystem::path(wide).generic_string();
}

}  // namespace

size_t most_unpacked(size_t size) { return std::max(kAlwaysUnpacked, kMostExpansion * size); }

void refuse_expansion(const std::string& source) {
  throw InputError(
      fmt::format("{}: it expands past the limit of {} times its size. If that is right, unpack it "
                  "or save it as CSV first.",
                  source, kMostExpansion));
}

Archive::Archive(std::string_view bytes, const std::string& source, size_t& room)
    : reader_(archive_read_new(), archive_read_free), source_(source), room_(room) {
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_filter_lz4, archive_read_support_format_zip,
                             archive_read_support_format_tar, archive_read_support_format_raw,
                             archive_read_support_format_empty})
    support(reader_.get());
  check(archive_read_open_memory(reader_.get(), bytes.data(), bytes.size()));
}

void Archive::check(int status) const {
  if (status >= ARCHIVE_WARN) return;
  const char* cause = archive_error_string(reader_.get());
  throw InputError(fmt::format("{}: cannot unpack it: {}.", source_,
                               cause != nullptr ? cause : "it is damaged"));
}

std::optional<std::string> Archive::next() {
  for (archive_entry* entry = nullptr;; read([](std::string_view) {})) {
    const int status = archive_read_next_header(reader_.get(), &entry);
    check(status);
    if (status == ARCHIVE_EOF) return std::nullopt;
    declared_size_ = static_cast<size_t>(std::max<la_int64_t>(archive_entry_size(entry), 0));
    std::string path = name_of(entry);
    const std::string own = path.substr(path.rfind('/') + 1);
    if (archive_entry_filetype(entry) == AE_IFREG && own != ".DS_Store" && !own.starts_with("._"))
      return path;
  }
}

void Archive::read(const std::function<void(std::string_view)>& take) {
  if (declared_size_ > room_) refuse_expansion(source_);
  std::array<char, 1U << 16U> block{};
  while (const la_ssize_t count = archive_read_data(reader_.get(), block.data(), block.size())) {
    check(count < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
    if (static_cast<size_t>(count) > room_) refuse_expansion(source_);
    room_ -= count;
    take({block.data(), static_cast<size_t>(count)});
  }
}

}  // namespace growmlp::reading
