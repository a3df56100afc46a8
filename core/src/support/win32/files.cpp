#include <fcntl.h>
#include <io.h>

#include <array>
#include <cerrno>
#include <random>

#include "support/system.hpp"
#include "support/win32/api.hpp"

namespace growmlp::os {

using std::filesystem::path;

namespace {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// Sets errno after a call of Windows that failed.
bool failed() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_BAD_NETPATH:
    case ERROR_INVALID_NAME: errno = ENOENT; break;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT: errno = EACCES; break;
    // As when a spreadsheet has the file open.
    case ERROR_LOCK_VIOLATION:
    case ERROR_SHARING_VIOLATION: errno = EBUSY; break;
    case ERROR_FILE_EXISTS: errno = EEXIST; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    case ERROR_NOT_ENOUGH_MEMORY: errno = ENOMEM; break;
    case ERROR_FILENAME_EXCED_RANGE: errno = ENAMETOOLONG; break;
    default: errno = EIO;
  }
  return false;
}

HANDLE handle_of(std::FILE* file) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));
}

/// Not by fopen, whose files cannot be renamed or removed while they are open.
File open(const path& path, DWORD access, DWORD creation, DWORD flags = FILE_ATTRIBUTE_NORMAL) {
  HANDLE handle = CreateFileW(path.c_str(), access, kShareAll, nullptr, creation, flags, nullptr);
  if (handle == INVALID_HANDLE_VALUE) {  // NOLINT(performance-no-int-to-ptr)
    failed();
    return nullptr;
  }
  const int descriptor = _open_osfhandle(reinterpret_cast<std::intptr_t>(handle), _O_BINARY);
  return File(_fdopen(descriptor, access == GENERIC_READ ? "rb" : "wb"));
}

std::optional<std::array<DWORD, 3>> identity_of(std::FILE* file) {
  BY_HANDLE_FILE_INFORMATION about{};
  if (file == nullptr || GetFileInformationByHandle(handle_of(file), &about) == 0) return {};
  return {{about.dwVolumeSerialNumber, about.nFileIndexHigh, about.nFileIndexLow}};
}

}  // namespace

File open_to_read(const path& path) { return open(path, GENERIC_READ, OPEN_EXISTING); }

File create_file(const path& path) { return open(path, GENERIC_WRITE, CREATE_NEW); }

bool may_write(const path& path) { return open(path, GENERIC_WRITE, OPEN_EXISTING) != nullptr; }

bool sync_and_rename(std::FILE* file, const path& from, const path& to) {
  if (std::fflush(file) != 0) return false;
  return (FlushFileBuffers(handle_of(file)) != 0 &&
          MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) != 0) ||
         failed();
}

void remove_file(const PathLetter* path) { DeleteFileW(path); }

bool is_standard_input(const path& path) {
  const auto input = mappable_size(stdin) > 0 ? identity_of(stdin) : std::nullopt;
  return input && input == identity_of(open_to_read(path).get());
}

const char* const kScratchVariable = "TMP";

path scratch_folder() {
  std::array<wchar_t, MAX_PATH + 1> folder{};
  GetTempPathW(folder.size(), folder.data());
  return folder.data();
}

File create_scratch_file() {
  return open(scratch_folder() / ("growmlp-" + std::to_string(std::random_device()())),
              GENERIC_READ | GENERIC_WRITE, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE);
}

size_t mappable_size(std::FILE* file) {
  LARGE_INTEGER size{};
  if (GetFileType(handle_of(file)) == FILE_TYPE_DISK) GetFileSizeEx(handle_of(file), &size);
  return size.QuadPart;
}

std::shared_ptr<const char> map_file(std::FILE* file, size_t size) {
  HANDLE mapping = CreateFileMappingW(handle_of(file), nullptr, PAGE_READONLY, 0, 0, nullptr);
  void* address = mapping == nullptr ? nullptr : MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size);
  if (address == nullptr) failed();
  if (mapping != nullptr) CloseHandle(mapping);
  if (address == nullptr) return nullptr;
  return {static_cast<const char*>(address), UnmapViewOfFile};
}

void release_pages(std::string_view mapped) {
  // Pages that were never locked leave the working set.
  VirtualUnlock(const_cast<char*>(mapped.data()), mapped.size());
}

}  // namespace growmlp::os
