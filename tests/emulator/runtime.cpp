// Memory and streams.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include "emulator.hpp"

struct CUstream_st {  // NOLINT(readability-identifier-naming): named by the real header.
  std::vector<std::function<void()>> work;
  int device = 0;
};

namespace emulator {
namespace {

/// All ones is a NaN, so whatever is computed from unset memory shows.
constexpr std::byte kUnsetByte{0xFF};
/// Also a NaN, but not one that copying unset memory would write.
constexpr std::byte kFence{0xFE};
constexpr size_t kFenceBytes = 2048;

/// Device memory between two fences, which the host can touch only while stream work runs.
class Allocation {
 public:
  explicit Allocation(size_t bytes)
      : bytes_(bytes),
        mapping_(static_cast<std::byte*>(
            mmap(nullptr, mapped(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mend_fences();
    if (!DryRun::active()) std::ranges::fill(contents(), kUnsetByte);
    open(false);
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { munmap(mapping_, mapped()); }

  std::span<std::byte> contents() const { return {mapping_ + kFenceBytes, bytes_}; }
  void open(bool opened) const {
    mprotect(mapping_, mapped(), opened ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
  /// Whether the fences were whole. They are afterwards.
  bool mend_fences() const {
    bool whole = true;
    for (const size_t first : {size_t{0}, kFenceBytes + bytes_}) {
      for (size_t i = first; i < first + kFenceBytes; ++i) {
        whole &= std::exchange(mapping_[i], fence_at(i)) == fence_at(i);
      }
    }
    return whole;
  }

 private:
  static std::byte fence_at(size_t index) { return index % 8 == 0 ? kFence : kUnsetByte; }
  size_t mapped() const { return bytes_ + 2 * kFenceBytes; }

  size_t bytes_;
  std::byte* mapping_;
};

struct Device {
  size_t size = size_t{1} << 30U;
  size_t used = 0;
  std::map<const std::byte*, std::unique_ptr<Allocation>> allocations;
  std::set<cudaStream_t> streams;
  std::string fault;
  int current = 0;
  cudaError_t last_error = cudaSuccess;
};

Device& device() {
  static Device only;
  return only;
}

cudaError_t drain(cudaStream_t stream) {
  const auto work = std::exchange(stream->work, {});
  if (work.empty()) return cudaSuccess;
  cudaError_t status = cudaSuccess;
  const auto fail = [&](const char* fault) {
    if (status == cudaSuccess) device().fault = fault;
    status = cudaErrorLaunchFailure;
  };
  for (const auto& [address, allocation] : device().allocations) allocation->open(true);
  try {
    for (const auto& step : work) step();
  } catch (const Fault& fault) {
    fail(fault.what());
  }
  for (const auto& [address, allocation] : device().allocations) {
    if (!allocation->mend_fences()) fail("a write went out of bounds");
    allocation->open(false);
  }
  return status;
}

/// Freeing memory waits for the device.
void drain_all() {
  for (cudaStream_t stream : device().streams) drain(stream);
}

}  // namespace

Counts& counts() {
  static Counts only;
  return only;
}

bool& DryRun::active() {
  static bool only = false;
  return only;
}

DeviceSize::DeviceSize(size_t bytes) : previous_(std::exchange(device().size, bytes)) {}
DeviceSize::~DeviceSize() { device().size = previous_; }

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  // The default stream is refused too: it would not be ordered with a non-blocking one.
  if (!device().streams.contains(stream) || stream->device != device().current)
    return cudaErrorInvalidResourceHandle;
  stream->work.push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t enqueue_launch(cudaStream_t stream, std::function<void()> work) {
  ++counts().launches;
  if (DryRun::active()) work = [] {};
  return enqueue(stream, std::move(work));
}

cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, std::function<void()> work) {
  counts().blocks.push_back(size_t{config.gridDim.x} * config.gridDim.y * config.gridDim.z);
  return enqueue_launch(config.stream, std::move(work));
}

std::span<const std::byte> require_on_device(const void* address, size_t bytes, const char* what) {
  const auto* first = static_cast<const std::byte*>(address);
  auto found = device().allocations.upper_bound(first);
  if (found != device().allocations.begin()) {
    const auto contents = (--found)->second->contents();
    if (first + bytes <= contents.data() + contents.size()) return contents;
  }
  throw Fault(std::string(what) + " is out of bounds, or not in device memory");
}

Snapshot snapshot_device() {
  Snapshot snapshot;
  snapshot.reserve(device().used);
  for (const auto& [address, allocation] : device().allocations) {
    snapshot.insert(snapshot.end(), address, address + allocation->contents().size());
  }
  return snapshot;
}

void restore_device(const Snapshot& snapshot) {
  const std::byte* next = snapshot.data();
  for (const auto& [address, allocation] : device().allocations) {
    std::memcpy(allocation->contents().data(), next, allocation->contents().size());
    next += allocation->contents().size();
  }
}

}  // namespace emulator

using emulator::counts;
using emulator::device;

// NOLINTBEGIN(readability-identifier-naming)
const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorLaunchFailure: return device().fault.c_str();
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    default: return "invalid argument";
  }
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = emulator::kDeviceCount;
  return cudaSuccess;
}

const char* cudaGetErrorName(cudaError_t error) { return cudaGetErrorString(error); }
cudaError_t cudaPeekAtLastError() { return device().last_error; }
cudaError_t cudaGetLastError() { return std::exchange(device().last_error, cudaSuccess); }

cudaError_t cudaSetDevice(int index) {
  if (index < 0 || index >= emulator::kDeviceCount)
    return device().last_error = cudaErrorInvalidDevice;
  device().current = index;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* index) {
  *index = device().current;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*index*/) {
  switch (attribute) {
    case cudaDevAttrMultiProcessorCount: *value = emulator::kMultiprocessors; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = emulator::kMostSharedBytes; break;
    default: return cudaErrorInvalidValue;
  }
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*index*/) {
  *properties = {};
  std::ranges::copy("emulator", properties->name);
  properties->totalGlobalMem = device().size;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *total = device().size;
  *free = device().size - std::min(device().used, device().size);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (device().used + bytes > device().size) return cudaErrorMemoryAllocation;
  ++counts().allocations;
  auto allocation = std::make_unique<emulator::Allocation>(bytes);
  std::byte* address = allocation->contents().data();
  device().allocations[address] = std::move(allocation);
  device().used += bytes;
  *memory = address;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  emulator::drain_all();
  const auto found = device().allocations.find(static_cast<std::byte*>(memory));
  if (found == device().allocations.end()) return cudaErrorInvalidValue;
  device().used -= found->second->contents().size();
  device().allocations.erase(found);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  ++counts().allocations;
  *memory = std::memset(::operator new(bytes), 0xFF, bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  emulator::drain_all();
  ::operator delete(memory);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = *device().streams.insert(new CUstream_st{{}, device().current}).first;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  device().streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++counts().synchronisations;
  return emulator::drain(stream);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const bool upload = kind == cudaMemcpyHostToDevice;
  if (!upload && kind != cudaMemcpyDeviceToHost) return cudaErrorInvalidValue;
  ++(upload ? counts().uploads : counts().downloads);
  (upload ? counts().uploaded_bytes : counts().downloaded_bytes) += bytes;
  return emulator::enqueue(stream, [=] {
    emulator::require_on_device(upload ? to : from, bytes, "a copy");
    std::memcpy(to, from, bytes);
  });
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  counts().cleared_bytes += bytes;
  return emulator::enqueue_launch(stream, [=] {
    emulator::require_on_device(memory, bytes, "a memset");
    std::memset(memory, value, bytes);
  });
}
// NOLINTEND(readability-identifier-naming)
