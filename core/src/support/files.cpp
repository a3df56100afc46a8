#include "support/files.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <random>

#include "growmlp/error.hpp"

namespace growmlp {

namespace fs = std::filesystem;

namespace {

std::atomic<const os::PathLetter*> unfinished = nullptr;

}  // namespace

void discard_unfinished_file() {
  if (const os::PathLetter* path = unfinished) os::remove_file(path);
}

void fail_on_file(const fs::path& path, std::string_view action, int error) {
  // Windows words it as "Resource device".
  const std::string reason = error == EBUSY ? "it is in use, perhaps by another program"
                                            : std::generic_category().message(error);
  throw InputError(fmt::format("{}: cannot {}: {}.", path.string(), action, reason));
}

Replacement::Replacement(const fs::path& path) : path_(path) {
  std::error_code error;
  // A link keeps pointing at the file, and a device or pipe is never replaced by one.
  destination_ = fs::weakly_canonical(path, error);
  const fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw InputError(fmt::format("{}: cannot write: it is not a regular file.", path.string()));
  }
  if (destination_.empty()) fail_on_file(path, "write", ENOENT);
  if (fs::exists(status) && !os::may_write(path)) fail_on_file(path, "write");
  // Random, since a killed run may have left one with this process's number.
  temporary_ = destination_.parent_path() / fmt::format(".growmlp-{:x}", std::random_device()());
  unfinished = temporary_.c_str();
  file_ = os::create_file(temporary_);
  if (!file_) {
    unfinished = nullptr;
    fail_on_file(path, "write");
  }
  if (fs::exists(status)) fs::permissions(temporary_, status.permissions(), error);
}

Replacement::~Replacement() {
  os::remove_file(temporary_.c_str());
  unfinished = nullptr;
}

void Replacement::write(std::string_view contents) {
  if (std::fwrite(contents.data(), 1, contents.size(), file_.get()) != contents.size())
    fail_on_file(path_, "write");
}

void Replacement::commit() {
  if (!os::sync_and_rename(file_.get(), temporary_, destination_)) fail_on_file(path_, "write");
}

std::string read_file(const fs::path& path, size_t most) {
  const os::File file = os::open_to_read(path);
  if (!file) fail_on_file(path, "read");
  std::string contents;
  std::array<char, 1U << 16U> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    if (contents.size() + count > most) {
      throw InputError(
          fmt::format("{}: it is over the limit of {} MB.", path.string(), most / 1'000'000));
    }
    contents.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail_on_file(path, "read");
  return contents;
}

void replace_file(const fs::path& path, std::string_view contents) {
  Replacement file(path);
  file.write(contents);
  file.commit();
}

void check_replaceable(const fs::path& path) { const Replacement trial(path); }

}  // namespace growmlp
