#include "table/reading/bytes.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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
constexpr const char* kWriteScratch = "write a scratch file there (TMPDIR chooses the folder)";

Bytes map(std::FILE* file, size_t size, const std::filesystem::path& path) {
  void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(file), 0);
  if (address == MAP_FAILED) fail_on_file(path, "map");  // NOLINT(performance-no-int-to-ptr)
  return {{static_cast<const char*>(address), size},
          std::shared_ptr<void>(address, [size](void* mapping) { munmap(mapping, size); }),
          true};
}

/// Not /tmp, which is often held in memory.
std::string scratch_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";
}

}  // namespace

void Bytes::release(size_t count) const {
  if (mapped) madvise(const_cast<char*>(view.data()), count, MADV_DONTNEED);
}

void Spool::append(std::string_view bytes) {
  held_ += bytes;
  if (held_.size() > (file_ ? 4 * kBlock : kMostHeld)) spill();
}

void Spool::spill() {
  if (!file_) {
    std::string name = scratch_folder() + "/growmlp-XXXXXX";
    const int descriptor = mkstemp(name.data());
    if (descriptor < 0) fail_on_file(scratch_folder(), kWriteScratch);
    unlink(name.c_str());
    file_.reset(fdopen(descriptor, "w+b"));
  }
  if (!file_ || std::fwrite(held_.data(), 1, held_.size(), file_.get()) != held_.size() ||
      std::fflush(file_.get()) != 0) {
    fail_on_file(scratch_folder(), kWriteScratch);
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
  return map(file_.get(), spilled_, scratch_folder());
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

PlainLocale::PlainLocale() {
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C.UTF-8", nullptr);
  before_ = uselocale(kPlain);
}

Bytes open_bytes(const std::filesystem::path& path) {
  const File opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"));
  std::FILE* file = path == "-" ? stdin : opened.get();
  struct stat status {};
  if (file == nullptr || fstat(fileno(file), &status) != 0) fail_on_file(path, "read");
  if (opened && S_ISREG(status.st_mode) && status.st_size > 0)
    return map(file, status.st_size, path);
  TextSpool spool(source_name(path));
  std::array<char, kBlock> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), file))
    spool.append({block.data(), count});
  if (std::ferror(file) != 0) fail_on_file(path, "read");
  return spool.finish();
}

Bytes to_utf8(const Bytes& bytes, const std::string& encoding, const std::string& source) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw InputError(
        fmt::format("--encoding {} is not one that `iconv -l` lists.", quote(encoding)));
  }
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  Spool spool;
  std::array<char, kBlock> block{};
  char* next = const_cast<char*>(bytes.view.data());
  for (size_t left = bytes.view.size(); left > 0;) {
    char* end = block.data();
    size_t room = block.size();
    if (iconv(opened, &next, &left, &end, &room) == SIZE_MAX && errno != E2BIG) {
      throw InputError(fmt::format("{}, byte {}: this is not {} text.", source,
                                   bytes.view.size() - left + 1, quote(encoding)));
    }
    spool.append({block.data(), end});
  }
  return spool.finish();
}

}  // namespace growmlp::reading
