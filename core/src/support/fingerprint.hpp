#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace growmlp {

/// A hash that tells a changed table or option from the same one. Checkpoints hold it, so it must
/// never change.
class Fingerprint {
 public:
  Fingerprint& add(std::uint64_t word) {
    value_ = (std::rotl(value_, 29) ^ word) * 0x9E3779B97F4A7C15;
    return *this;
  }
  Fingerprint& add(double number) { return add(std::bit_cast<std::uint64_t>(number)); }
  Fingerprint& add(std::string_view text) {
    for (const char letter : text) add(std::uint64_t{static_cast<unsigned char>(letter)});
    return add(std::uint64_t{text.size()});
  }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 1;
};

}  // namespace growmlp
