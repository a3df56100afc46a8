#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "support/system.hpp"

namespace growmlp::os {

using std::filesystem::path;

File open_to_read(const path& path) { return File(std::fopen(path.c_str(), "rb")); }

File create_file(const path& path) { return File(std::fopen(path.c_str(), "wbx")); }

bool may_write(const path& path) { return access(path.c_str(), W_OK) == 0; }

bool sync_and_rename(std::FILE* file, const path& from, const path& to) {
  return std::fflush(file) == 0 && fsync(fileno(file)) == 0 &&
         std::rename(from.c_str(), to.c_str()) == 0;
}

void remove_file(const PathLetter* path) { unlink(path); }

bool is_standard_input(const path& path) {
  struct stat named {};
  struct stat input {};
  return stat(path.c_str(), &named) == 0 && fstat(STDIN_FILENO, &input) == 0 &&
         named.st_dev == input.st_dev && named.st_ino == input.st_ino;
}

const char* const kScratchVariable = "TMPDIR";

path scratch_folder() {
  // Not /tmp, which is often held in memory.
  const char* chosen = std::getenv(kScratchVariable);
  return chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";
}

File create_scratch_file() {
  std::string name = scratch_folder() / "growmlp-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) return nullptr;
  unlink(name.c_str());
  return File(fdopen(descriptor, "w+b"));
}

size_t mappable_size(std::FILE* file) {
  struct stat status {};
  return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

std::shared_ptr<const char> map_file(std::FILE* file, size_t size) {
  void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(file), 0);
  if (address == MAP_FAILED) return nullptr;  // NOLINT(performance-no-int-to-ptr)
  return {static_cast<const char*>(address), [=](const char*) { munmap(address, size); }};
}

void release_pages(std::string_view mapped) {
  madvise(const_cast<char*>(mapped.data()), mapped.size(), MADV_DONTNEED);
}

}  // namespace growmlp::os
