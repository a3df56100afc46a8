#pragma once

#include <functional>

#include "table/reading/bytes.hpp"

struct archive;

namespace growmlp::reading {

/// The most bytes that a file of this size may unpack to.
size_t most_unpacked(size_t size);
[[noreturn]] void refuse_expansion(const std::string& source);

/// The files of an archive in turn. A compressed file is an archive of one.
class Archive {
 public:
  /// What is read is taken from `room`, and is refused once that has run out.
  Archive(std::string_view bytes, const std::string& source, size_t& room);

  /// The name of the next file, past folders and the notes that macOS adds. Empty at the end.
  std::optional<std::string> next();
  /// Gives that file in blocks.
  void read(const std::function<void(std::string_view)>& take);

 private:
  void check(int status) const;

  std::shared_ptr<void> locale_ = os::use_utf8_names();
  std::unique_ptr<archive, int (*)(archive*)> reader_;
  const std::string& source_;
  size_t& room_;
  size_t declared_size_ = 0;
};

}  // namespace growmlp::reading
