#pragma once

#include <algorithm>
#include <memory>
#include <new>

#include "kernels.hpp"

namespace growmlp::cpu {

constexpr size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

/// Scratch memory on whole cache lines. It only grows, and growing forgets the contents.
template <class T>
class Aligned {
 public:
  void reserve(size_t count) {
    if (count <= capacity_) return;
    release();
    const size_t bytes = round_up(count * sizeof(T), kAlignment);
    values_.reset(static_cast<T*>(::operator new (bytes, std::align_val_t{kAlignment})));
    std::fill_n(values_.get(), count, T{});
    capacity_ = count;
  }

  void release() {
    values_.reset();
    capacity_ = 0;
  }

  T* data() const { return values_.get(); }

 private:
  struct Release {
    void operator()(T* values) const { ::operator delete (values, std::align_val_t{kAlignment}); }
  };
  std::unique_ptr<T, Release> values_;
  size_t capacity_ = 0;
};

}  // namespace growmlp::cpu
