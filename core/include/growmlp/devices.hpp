#pragma once

#include <optional>

#include "growmlp/backend.hpp"

namespace growmlp {

enum class Device : std::uint8_t {
  /// The GPU if the work is large, a short timing favours it, and it passes a check. Else `cpu`.
  automatic,
  cpu,
  cuda,
  reference,
};

struct Hardware {
  Device device = Device::automatic;
  /// By default OMP_NUM_THREADS, or else every core within the container's CPU quota. Results do
  /// not depend on it.
  std::optional<size_t> threads{};
  /// The bytes that rows and their states may take in the host's memory, beside a mapped table. The
  /// rest is streamed. It also bounds the sample that a large table's network grows on.
  /// By default 400 MB, or half of the container's limit if that is less.
  std::optional<size_t> memory{};
  /// Which GPU, counted from 0 and round again past the last.
  size_t gpu = 0;

  size_t thread_count() const;
  size_t memory_budget() const;
};

/// Throws InputError, with the reason, if the device is not here. With no work to judge by,
/// `automatic` means `cpu`.
std::unique_ptr<Backend> open_backend(const Hardware& hardware);

/// Runs every operation on a small case, and returns the largest relative difference from the
/// reference back end. A sound back end stays below `kAgreement`.
double difference_from_reference(const Backend& backend);
inline constexpr double kAgreement = 1e-9;

}  // namespace growmlp
