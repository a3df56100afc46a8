// The part of the CUDA runtime that nvcc's objects call to register and start their kernels.
#include <algorithm>
#include <cstring>

#include "ptx/machine.hpp"

namespace ptx {
namespace {

constexpr unsigned kWarpThreads = 32;

/// By the address of a kernel's stub on the host.
std::map<const void*, std::string>& kernel_names() {
  static std::map<const void*, std::string> only;
  return only;
}

Kernel& parsed(const std::string& name) {
  static std::map<std::string, Kernel> all;
  return all.contains(name) ? all[name] : all[name] = parse_kernel(name);
}

/// Returns the number of instructions.
size_t run_to_barrier(Thread& thread) {
  size_t count = 0;
  const std::uint64_t* registers = thread.registers.data();
  for (thread.wait = Wait::none; thread.wait == Wait::none; ++count) {
    const Instruction& in = *thread.next++;
    if (((registers[in.guard] & 1U) != 0) != in.negated) in.run(in, thread);
  }
  return count;
}

size_t run_block(std::span<Thread> threads) {
  const auto waiting = [](std::span<Thread> some, Wait wait) {
    return std::ranges::count(some, wait, &Thread::wait) > 0;
  };
  size_t count = 0;
  for (Wait released = Wait::none; waiting(threads, released); released = Wait::block) {
    for (size_t first = 0; first < threads.size(); first += kWarpThreads) {
      const auto warp =
          threads.subspan(first, std::min<size_t>(kWarpThreads, threads.size() - first));
      for (Wait due = released; waiting(warp, due); due = Wait::warp) {
        for (Thread& thread : warp) count += thread.wait == due ? run_to_barrier(thread) : 0;
        if (!waiting(warp, Wait::warp)) break;
      }
    }
  }
  return count;
}

void set_axes(Thread& thread, Special first, dim3 value) {
  std::ranges::copy(std::array{value.x, value.y, value.z}, &thread.registers[first]);
}

void run_grid(const std::string& name, const cudaLaunchConfig_t& config,
              const std::vector<std::byte>& frame) {
  Kernel& kernel = parsed(name);
  const dim3 grid = config.gridDim;
  if (kernel.threads.size() < config.blockDim.x)
    kernel.threads.resize(config.blockDim.x, {kernel.registers, {}});
  const auto threads = std::span(kernel.threads).first(config.blockDim.x);
  for (unsigned t = 0; t < threads.size(); ++t) {
    threads[t].frame = frame;
    threads[t].registers[kLane] = t % kWarpThreads;
    set_axes(threads[t], kThread, {t, 0, 0});
    set_axes(threads[t], kThreads, config.blockDim);
    set_axes(threads[t], kBlocks, grid);
  }
  const bool faulty = !faulty_kernel.empty() && name.find(faulty_kernel) != std::string::npos;
  launch = {.shared = {}, .skew = faulty ? 1.01 : 1};
  for (unsigned b = 0; b < grid.x * grid.y * grid.z; ++b) {
    launch.shared.assign(kernel.static_shared_bytes + config.dynamicSmemBytes, std::byte{0xFF});
    for (Thread& thread : threads) {
      set_axes(thread, kBlock, {b % grid.x, b / grid.x % grid.y, b / grid.x / grid.y});
      thread.next = kernel.code.data();
      thread.wait = Wait::none;
    }
    instructions_run += run_block(threads);
  }
}

/// What `<<<...>>>` leaves for the stub.
cudaLaunchConfig_t pushed;

}  // namespace
}  // namespace ptx

// NOLINTBEGIN(readability-identifier-naming)
/// The arguments are laid out as the PTX declares them, not as the host's compiler would.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub,
                                void** arguments) {
  const std::string& name = ptx::kernel_names().at(stub);
  const ptx::Kernel& kernel = ptx::parsed(name);
  if (!emulator::within_limits(*config, stub) || config->blockDim.x > kernel.most_threads)
    return cudaErrorInvalidConfiguration;
  std::vector<std::byte> frame(kernel.frame_bytes, std::byte{0xFF});
  for (const auto& [offset, bytes] : kernel.parameters)
    std::memcpy(&frame[offset], *arguments++, bytes);
  return emulator::enqueue_kernel(
      *config, [&name, own = *config, frame] { ptx::run_grid(name, own, frame); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*stub*/) {
  *attributes = {};
  attributes->ptxVersion = GROWMLP_PTX_ARCHITECTURE;
  return cudaSuccess;
}

extern "C" {
void** __cudaRegisterFatBinary(void* /*code*/) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
// Never called, but an unoptimised build refers to it.
char __cudaInitModule(void** /*handle*/) { return 0; }
void __cudaUnregisterFatBinary(void** /*handle*/) {}
void __cudaRegisterVar(void** /*handle*/, ...) {}
void __cudaRegisterFunction(void** /*handle*/, const char* stub, char* /*device*/, const char* name,
                            ...) {
  ptx::kernel_names()[stub] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  ptx::pushed = {grid, block, shared, stream, nullptr, 0};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                       cudaStream_t* stream) {
  const cudaLaunchConfig_t& config = ptx::pushed;
  std::tie(*grid, *block, *shared, *stream) =
      std::tie(config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                               size_t shared, cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared, stream, nullptr, 0};
  return cudaLaunchKernelExC(&config, stub, arguments);
}
}
// NOLINTEND(readability-identifier-naming)
