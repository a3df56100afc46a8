#include "table/reading/bytes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "growmlp/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/reading/formats.hpp"

namespace growmlp::reading {
namespace {

constexpr size_t kMostHeld = 8'000'000;
constexpr size_t kBlock = 1U << 16U;

Bytes map(std::FILE* file, size_t size, const std::filesystem::path& path) {
  const std::shared_ptr<const char> mapping = os::map_file(file, size);
  if (!mapping) fail_on_file(path, "map");
  return {{mapping.get(), size}, mapping, true};
}

}  // namespace

void Bytes::release(size_t count) const {
  if (mapped) os::release_pages(view.substr(0, count));
}

void Spool::append(std::string_view bytes) {
  held_ += bytes;
  if (held_.size() > (file_ ? 4 * kBlock : kMostHeld)) spill();
}

void Spool::spill() {
  if (!file_) file_ = os::create_scratch_file();
  if (!file_ || std::fwrite(held_.data(), 1, held_.size(), file_.get()) != held_.size() ||
      std::fflush(file_.get()) != 0) {
    const int error = errno;
    fail_on_file(
        os::scratch_folder(),
        fmt::format("write a scratch file there ({} chooses the folder)", os::kScratchVariable),
        error);
  }
  spilled_ += held_.size();
  held_.clear();
}

Bytes Spool::finish() {
  if (!file_) {
    const auto owner = std::make_shared<const std::string>(std::move(held_));
    return {*owner, owner};
  }
  spill();
  return map(file_.get(), spilled_, os::scratch_folder());
}

void TextSpool::append(std::string_view bytes) {
  if (!binary_) binary_ = needs_no_lines(bytes);
  const size_t last = bytes.find_last_of("\r\n");
  line_length_ = last == std::string_view::npos ? line_length_ + bytes.size() : bytes.size() - last;
  lines_ += std::ranges::count(bytes, '\n');
  if (!*binary_ && line_length_ > kLongestRecord) {
    throw InputError(fmt::format("{}, line {}: the line is over the limit of {} MB.", source_,
                                 lines_ + 1, kLongestRecord / 1'000'000));
  }
  spool_.append(bytes);
}

Bytes open_bytes(const std::filesystem::path& path) {
  const os::File opened = path == "-" ? nullptr : os::open_to_read(path);
  std::FILE* file = path == "-" ? stdin : opened.get();
  if (file == nullptr) fail_on_file(path, "read");
  if (const size_t size = opened ? os::mappable_size(file) : 0) return map(file, size, path);
  TextSpool spool(source_name(path));
  std::array<char, kBlock> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), file))
    spool.append({block.data(), count});
  if (std::ferror(file) != 0) fail_on_file(path, "read");
  return spool.finish();
}

Bytes to_utf8(const Bytes& bytes, const std::string& encoding, const std::string& source) {
  Spool spool;
  const os::Decoding decoding =
      os::decode(bytes.view, encoding, [&](std::string_view block) { spool.append(block); });
  if (!decoding.is_known) {
    throw InputError(
        fmt::format("--encoding {} is not one that this system has. Name it as `iconv -l` does, "
                    "such as cp1252, "
                    "shift_jis or utf-16.",
                    quote(encoding)));
  }
  if (decoding.fault) {
    throw InputError(fmt::format("{}, byte {}: this is not {} text.", source, *decoding.fault + 1,
                                 quote(encoding)));
  }
  return spool.finish();
}

}  // namespace growmlp::reading
