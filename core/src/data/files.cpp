#include "data/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "growmlp/error.hpp"

namespace growmlp {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void fail(const fs::path& path, std::string_view action, int error = errno) {
  throw InputError(fmt::format("{}: cannot {}: {}.", path.string(), action,
                               std::generic_category().message(error)));
}

/// A file that takes the destination's place only when it is complete.
class Replacement {
 public:
  explicit Replacement(const fs::path& path) : path_(path) {
    static std::atomic<unsigned> serial;
    std::error_code error;
    // A link keeps pointing at the file, and a device or pipe is never replaced by one.
    destination_ = fs::weakly_canonical(path, error);
    const fs::file_status status = fs::status(path, error);
    if (fs::exists(status) && !fs::is_regular_file(status)) {
      throw InputError(fmt::format("{}: cannot write: it is not a regular file.", path.string()));
    }
    if (destination_.empty()) fail(path, "write", ENOENT);
    temporary_ = destination_.parent_path() / fmt::format(".growmlp-{}-{}", getpid(), serial++);
    file_.reset(std::fopen(temporary_.c_str(), "wbx"));
    if (!file_) fail(path, "write");
    if (fs::exists(status)) fs::permissions(temporary_, status.permissions(), error);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { unlink(temporary_.c_str()); }

  void commit(std::string_view contents) {
    if (std::fwrite(contents.data(), 1, contents.size(), file_.get()) != contents.size() ||
        std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0 ||
        std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
      fail(path_, "write");
    }
  }

 private:
  fs::path path_;
  fs::path destination_;
  fs::path temporary_;
  File file_;
};

}  // namespace

std::string read_file(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail(path, "read");
  std::string contents;
  std::array<char, 1U << 16U> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    contents.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail(path, "read");
  return contents;
}

void replace_file(const fs::path& path, std::string_view contents) {
  Replacement(path).commit(contents);
}

void check_replaceable(const fs::path& path) { const Replacement trial(path); }

}  // namespace growmlp
