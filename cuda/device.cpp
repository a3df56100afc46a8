#include "device.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include "growmlp/error.hpp"

namespace growmlp::cuda {
namespace {

[[noreturn]] void fail(const char* action, const std::string& cause) {
  throw DeviceFault("The GPU failed while " + std::string(action) + ": " + cause + ".");
}

size_t device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "describing the device");
  check(cudaDeviceGetAttribute(&value, attribute, device), "describing the device");
  return value;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) fail(action, cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(action, cublasGetStatusString(status));
}

void check(cusolverStatus_t status, const char* action) {
  if (status != CUSOLVER_STATUS_SUCCESS) fail(action, "cuSOLVER status " + std::to_string(status));
}

int narrow(size_t count) {
  if (!std::in_range<int>(count)) fail("sizing a batch", "a dimension is beyond cuBLAS's range");
  return static_cast<int>(count);
}

size_t free_device_bytes() {
  size_t free = 0;
  size_t all = 0;
  check(cudaMemGetInfo(&free, &all), "measuring free memory");
  return free;
}

// If a switch fails, so does the first use of one of the device's streams, which reports it.
DeviceScope::DeviceScope(int device) noexcept {
  int current = 0;
  if (cudaGetDevice(&current) == cudaSuccess && current != device &&
      cudaSetDevice(device) == cudaSuccess)
    previous_ = current;
}

DeviceScope::~DeviceScope() {
  if (previous_ >= 0) cudaSetDevice(previous_);
}

Queue::Queue() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream);
}

Stream::Stream() : shared_bytes_(device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)) {}

cublasHandle_t Stream::blas() const {
  if (!blas_) {
    cublasHandle_t blas = nullptr;
    check(cublasCreate(&blas), "starting cuBLAS");
    blas_.reset(blas);
    check(cublasSetStream(blas, get()), "starting cuBLAS");
  }
  return blas_.get();
}

cusolverDnHandle_t Stream::solver() const {
  if (!solver_) {
    cusolverDnHandle_t solver = nullptr;
    check(cusolverDnCreate(&solver), "starting cuSOLVER");
    solver_.reset(solver);
    check(cusolverDnSetStream(solver, get()), "starting cuSOLVER");
  }
  return solver_.get();
}

void Queue::copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) const {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, kind, get()), "copying");
}

void Queue::wait() const { check(cudaStreamSynchronize(get()), "computing"); }

void Buffer::reserve_bytes(size_t bytes) {
  if (bytes <= bytes_) return;
  if (place_ == Place::pinned_host) bytes = std::max(bytes, 2 * bytes_);  // Pinning is slow.
  release();
  void* memory = nullptr;
  const std::string action = "allocating " + std::to_string(divide_up(bytes, 1000000)) + " MB";
  check(place_ == Place::device ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes),
        action.c_str());
  memory_ = memory;
  bytes_ = bytes;
}

void Buffer::release() {
  // Freeing only repeats an error that an earlier call has reported, and runs in destructors.
  if (memory_ != nullptr) place_ == Place::device ? cudaFree(memory_) : cudaFreeHost(memory_);
  memory_ = nullptr;
  bytes_ = 0;
}

}  // namespace growmlp::cuda
