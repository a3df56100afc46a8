#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace growmlp::exporting {

/// A Protocol Buffers message, as far as writing ONNX needs.
class Message {
 public:
  Message& add(unsigned field, std::int64_t number) {
    add_varint(field << 3U);
    add_varint(static_cast<std::uint64_t>(number));
    return *this;
  }
  Message& add(unsigned field, std::string_view bytes) {
    add_varint(field << 3U | 2U);
    add_varint(bytes.size());
    bytes_ += bytes;
    return *this;
  }
  Message& add(unsigned field, const Message& message) { return add(field, message.bytes_); }

  const std::string& bytes() const { return bytes_; }

 private:
  void add_varint(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) bytes_ += static_cast<char>(number | 0x80U);
    bytes_ += static_cast<char>(number);
  }

  std::string bytes_;
};

}  // namespace growmlp::exporting
