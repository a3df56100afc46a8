// Each of these throws InputError, with the path and the system's reason.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>

#include "support/system.hpp"

namespace growmlp {

/// Any text of a user's must become a path through this. MinGW 12 takes plain chars for Latin-1.
inline std::filesystem::path path_of(std::string_view utf8) {
  return std::u8string(utf8.begin(), utf8.end());
}

[[noreturn]] void fail_on_file(const std::filesystem::path& path, std::string_view action,
                               int error = errno);

/// Refuses one of more than `most` bytes.
std::string read_file(const std::filesystem::path& path, size_t most);

/// A file that takes the destination's place only when it is complete and on disk: the old contents
/// or the new, never a part.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  void write(std::string_view contents);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  os::File file_;
};

/// Removes the file of a Replacement that is being written. A signal's handler may call it.
void discard_unfinished_file();

void replace_file(const std::filesystem::path& path, std::string_view contents);

/// Finds out now what `replace_file` would refuse later. Changes nothing.
void check_replaceable(const std::filesystem::path& path);

}  // namespace growmlp
