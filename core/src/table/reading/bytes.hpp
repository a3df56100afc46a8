#pragma once

#include <optional>

#include "support/files.hpp"

namespace growmlp::reading {

/// Bytes in memory or in a mapped file, and what keeps them there.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner{};
  bool mapped = false;

  /// The first `count` will not be read again, and need not stay in memory.
  void release(size_t count) const;
};

/// Collects bytes in memory, and past a few megabytes in a scratch file. That has no name, so it
/// disappears however the program ends.
class Spool {
 public:
  void append(std::string_view bytes);
  Bytes finish();

 private:
  void spill();

  std::string held_;
  os::File file_;
  size_t spilled_ = 0;
};

/// A Spool for a file of unknown length. Unless that is binary, it refuses too long a line as soon
/// as it comes.
class TextSpool {
 public:
  explicit TextSpool(std::string source) : source_(std::move(source)) {}

  void append(std::string_view bytes);
  Bytes finish() { return spool_.finish(); }

 private:
  std::string source_;
  Spool spool_;
  std::optional<bool> binary_;
  size_t lines_ = 0;
  size_t line_length_ = 0;
};

inline std::string source_name(const std::filesystem::path& path) {
  return path == "-" ? "standard input" : path.string();
}

/// Maps a file. A pipe, or standard input for "-", goes through a Spool.
Bytes open_bytes(const std::filesystem::path& path);

Bytes to_utf8(const Bytes& bytes, const std::string& encoding, const std::string& source);

}  // namespace growmlp::reading
