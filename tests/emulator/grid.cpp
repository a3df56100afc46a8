// Runs a kernel's threads. Each launch runs twice from the same memory, with blocks and threads in
// opposite orders: a kernel whose results then differ has a race.
#include <algorithm>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "platform.cuh"

namespace emulator {
namespace {

using Fiber = boost::context::fiber;

constexpr unsigned kMostThreads = 1024;
constexpr unsigned kMostBlocksYZ = 65535;
constexpr size_t kDefaultSharedBytes = size_t{48} << 10U;
constexpr size_t kSharedFence = 512;
/// NaN as one float64, and as two float32.
const double kUnset = std::bit_cast<double>(~std::uint64_t{0});
constexpr int kExited = 0;

struct Block {
  std::vector<double> shared;
  /// Where the running thread yields to. Null if threads are plain calls, with no barriers.
  Fiber* scheduler = nullptr;
  int barrier_line = kExited;
};

Block& block() {
  static Block only;
  return only;
}

std::map<const void*, size_t>& shared_allowances() {
  static std::map<const void*, size_t> only;
  return only;
}

unsigned nth(unsigned index, unsigned count, bool reversed) {
  return reversed ? count - 1 - index : index;
}

/// Takes every thread to its next barrier, in turn, until all have returned.
void run_cooperating(const std::function<void()>& thread, bool reversed) {
  static boost::context::pooled_fixedsize_stack stacks(size_t{64} << 10U);
  std::vector<Fiber> fibers;
  std::vector<Fiber> schedulers(blockDim.x);
  fibers.reserve(blockDim.x);
  for (unsigned t = 0; t < blockDim.x; ++t) {
    fibers.emplace_back(std::allocator_arg, stacks, [&, t](Fiber&& scheduler) {
      schedulers[t] = std::move(scheduler);
      thread();
      block().barrier_line = kExited;
      return std::move(schedulers[t]);
    });
  }
  for (int line = -1; line != kExited;) {
    for (unsigned i = 0; i < blockDim.x; ++i) {
      const unsigned t = threadIdx.x = nth(i, blockDim.x, reversed);
      block().scheduler = &schedulers[t];
      fibers[t] = std::move(fibers[t]).resume();
      block().scheduler = nullptr;
      if (i > 0 && block().barrier_line != line) throw Fault("some threads skipped a barrier");
      line = block().barrier_line;
    }
  }
}

void run_block(const std::function<void()>& thread, size_t shared_bytes, bool reversed) {
  if (shared_bytes == 0) {
    for (unsigned i = 0; i < blockDim.x; ++i) {
      threadIdx.x = nth(i, blockDim.x, reversed);
      thread();
    }
    return;
  }
  std::vector<double>& shared = block().shared;
  shared.assign(shared_bytes / sizeof(double) + kSharedFence, kUnset);
  run_cooperating(thread, reversed);
  if (!std::all_of(shared.end() - kSharedFence, shared.end(),
                   [](double v) { return std::bit_cast<std::uint64_t>(v) == ~std::uint64_t{0}; })) {
    throw Fault("a write to shared memory went out of bounds");
  }
}

void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread,
              bool reversed) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  const unsigned blocks = gridDim.x * gridDim.y * gridDim.z;
  for (unsigned i = 0; i < blocks; ++i) {
    const unsigned b = nth(i, blocks, reversed);
    blockIdx = {b % gridDim.x, b / gridDim.x % gridDim.y, b / gridDim.x / gridDim.y};
    run_block(thread, config.dynamicSmemBytes, reversed);
  }
}

}  // namespace

double* shared_memory() { return block().shared.data(); }

void barrier(int line) {
  Fiber* scheduler = block().scheduler;
  if (scheduler == nullptr) throw Fault("the emulator has barriers only with shared memory");
  block().barrier_line = line;
  *scheduler = std::move(*scheduler).resume();
}

bool within_limits(const cudaLaunchConfig_t& config, const void* kernel) {
  const dim3 grid = config.gridDim;
  const dim3 threads = config.blockDim;
  return grid.x > 0 && grid.y > 0 && grid.z > 0 && grid.y <= kMostBlocksYZ &&
         grid.z <= kMostBlocksYZ && threads.x > 0 && threads.x <= kMostThreads &&
         threads.y * threads.z == 1 &&
         config.dynamicSmemBytes <= std::max(kDefaultSharedBytes, shared_allowances()[kernel]);
}

cudaError_t launch_grid(const cudaLaunchConfig_t& config, const void* kernel,
                        std::function<void()> thread) {
  if (!within_limits(config, kernel)) return cudaErrorInvalidConfiguration;
  return enqueue_kernel(config, [config, thread = std::move(thread)] {
    const Snapshot before = snapshot_device();
    run_grid(config, thread, false);
    const Snapshot after = snapshot_device();
    restore_device(before);
    run_grid(config, thread, true);
    if (std::memcmp(snapshot_device().data(), after.data(), after.size()) != 0) {
      throw Fault("a race: the result depends on the order of the threads");
    }
  });
}

}  // namespace emulator

// NOLINTNEXTLINE(readability-identifier-naming)
cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  // CUDA would let an allowance fall, and another thread's launch could then fail.
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize ||
      static_cast<size_t>(value) < emulator::shared_allowances()[kernel] ||
      static_cast<size_t>(value) > emulator::kMostSharedBytes) {
    return cudaErrorInvalidValue;
  }
  emulator::shared_allowances()[kernel] = value;
  return cudaSuccess;
}
