// Owners of CUDA resources, and the checks on every call.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <type_traits>

namespace growmlp::cuda {

using std::size_t;

/// Each throws a DeviceFault on a failure, naming what was being done.
void check(cudaError_t status, const char* action);
void check(cublasStatus_t status, const char* action);
void check(cusolverStatus_t status, const char* action);
/// The libraries count in `int`.
int narrow(size_t count);

constexpr size_t divide_up(size_t value, size_t step) { return (value + step - 1) / step; }

size_t free_device_bytes();

/// Selects a device, and then gives the thread back its own: the caller may use CUDA too.
class DeviceScope {
 public:
  explicit DeviceScope(int device) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  /// Negative if there is nothing to restore.
  int previous_ = -1;
};

template <class Handle, auto Destroy>
struct Destroyer {
  void operator()(Handle handle) const { Destroy(handle); }
};
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle, Destroy>>;

/// A bare stream.
class Queue {
 public:
  Queue();

  cudaStream_t get() const { return stream_.get(); }

  /// The host's side of a copy must stay untouched until `wait` returns.
  template <class T>
  void upload(T* device, const T* host, size_t count) const {
    copy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
  }
  template <class T>
  void download(T* host, const T* device, size_t count) const {
    copy(host, device, count * sizeof(T), cudaMemcpyDeviceToHost);
  }
  template <class T>
  void zero(T* device, size_t count) const {
    if (count > 0) check(cudaMemsetAsync(device, 0, count * sizeof(T), get()), "clearing memory");
  }
  void wait() const;

 private:
  void copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) const;

  Owned<cudaStream_t, cudaStreamDestroy> stream_;
};

/// If a call throws, its queued copies must end before their memory goes.
class Drain {
 public:
  explicit Drain(const Queue& stream) : stream_(stream) {}
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain() {
    if (std::uncaught_exceptions() > exceptions_) cudaStreamSynchronize(stream_.get());
  }

 private:
  const Queue& stream_;
  int exceptions_ = std::uncaught_exceptions();
};

/// A stream on the current device, and the library handles that work in it.
class Stream : public Queue {
 public:
  Stream();

  /// A handle takes milliseconds to make, so each waits until it is wanted.
  cublasHandle_t blas() const;
  cusolverDnHandle_t solver() const;
  /// The most shared memory that a block may ask for.
  size_t shared_bytes() const { return shared_bytes_; }

 private:
  size_t shared_bytes_;
  mutable Owned<cublasHandle_t, cublasDestroy> blas_;
  mutable Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
};

enum class Place { device, pinned_host };

/// Memory that only grows. Growing forgets the contents.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Place place) : place_(place) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  void reserve_bytes(size_t bytes);
  template <class T = double>
  T* reserve(size_t count) {
    reserve_bytes(count * sizeof(T));
    return data<T>();
  }
  void release();

  template <class T = double>
  T* data() const {
    return static_cast<T*>(memory_);
  }
  size_t bytes() const { return bytes_; }

 private:
  Place place_ = Place::device;
  void* memory_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace growmlp::cuda
