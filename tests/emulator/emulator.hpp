// A stand-in for the CUDA runtime, cuBLAS and cuSOLVER, so that the .cu files run without a GPU.
// docs/cuda.md says what it catches and what it cannot.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace emulator {

using std::size_t;

/// What would be undefined behaviour on a GPU. It fails the next synchronisation.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a block may ask for, as on sm_86. Without asking it gets 48 KiB.
inline constexpr size_t kMostSharedBytes = size_t{99} << 10U;

struct Counts {
  /// Kernels and library calls.
  size_t launches = 0;
  size_t uploads = 0;
  size_t downloads = 0;
  size_t synchronisations = 0;
  size_t allocations = 0;
  size_t uploaded_bytes = 0;
  size_t downloaded_bytes = 0;
  size_t cleared_bytes = 0;
  /// Of each kernel.
  std::vector<size_t> blocks{};
};
Counts& counts();

inline constexpr int kDeviceCount = 2;
inline constexpr int kMultiprocessors = 3;

/// While it lives, kernels and library calls are counted but not run, and memory starts as zeros.
class DryRun {
 public:
  DryRun() { active() = true; }
  DryRun(const DryRun&) = delete;
  DryRun& operator=(const DryRun&) = delete;
  ~DryRun() { active() = false; }

  static bool& active();
};

/// Makes the device this large, for as long as the object lives.
class DeviceSize {
 public:
  explicit DeviceSize(size_t bytes);
  DeviceSize(const DeviceSize&) = delete;
  DeviceSize& operator=(const DeviceSize&) = delete;
  ~DeviceSize();

 private:
  size_t previous_;
};

/// Work runs only when the stream is synchronised, which is the latest that a GPU may run it.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
/// The same for a kernel or a library call.
cudaError_t enqueue_launch(cudaStream_t stream, std::function<void()> work);
cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, std::function<void()> work);
/// Throws a Fault unless the bytes lie within one device allocation, which it returns.
std::span<const std::byte> require_on_device(const void* address, size_t bytes, const char* what);

using Snapshot = std::vector<std::byte>;
Snapshot snapshot_device();
void restore_device(const Snapshot& snapshot);

/// Whether a GPU would accept the launch.
bool within_limits(const cudaLaunchConfig_t& config, const void* kernel);
cudaError_t launch_grid(const cudaLaunchConfig_t& config, const void* kernel,
                        std::function<void()> thread);
double* shared_memory();
void barrier(int line);

}  // namespace emulator
