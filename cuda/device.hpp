// Owners of CUDA resources, and the checks on every call.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <cstddef>
#include <memory>
#include <type_traits>

namespace growmlp::cuda {

using std::size_t;

/// Each throws std::runtime_error on a failure, naming what was being done.
void check(cudaError_t status, const char* action);
void check(cublasStatus_t status, const char* action);
void check(cusolverStatus_t status, const char* action);
/// The libraries count in `int`.
int narrow(size_t count);

constexpr size_t divide_up(size_t value, size_t step) { return (value + step - 1) / step; }

size_t free_device_bytes();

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

/// A stream, and the library handles that work in it.
class Stream : public Queue {
 public:
  Stream();

  cublasHandle_t blas() const { return blas_.get(); }
  cusolverDnHandle_t solver() const { return solver_.get(); }

 private:
  Owned<cublasHandle_t, cublasDestroy> blas_;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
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
