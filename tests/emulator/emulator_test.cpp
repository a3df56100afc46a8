// Each mistake that the emulator claims to catch, beside the same code without the mistake.
#include <gmock/gmock.h>

#include "launch.cuh"

namespace growmlp::cuda {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr size_t kCount = kBlockThreads;

auto fails_with(const char* cause) { return ThrowsMessage<std::runtime_error>(HasSubstr(cause)); }

__global__ void pass_along(double* out, int distance, bool with_barrier) {
  shared_memory()[threadIdx.x] = threadIdx.x;
  if (with_barrier) __syncthreads();
  const size_t other = std::clamp<int>(static_cast<int>(threadIdx.x) + distance, 0, kCount - 1);
  out[threadIdx.x] = shared_memory()[other];
}

__global__ void wait_if_even(double* out) {
  if (threadIdx.x % 2 == 0) __syncthreads();
  out[threadIdx.x] = 1;
}

__global__ void fill(double* out, int shift) { (out + shift)[thread_x()] = 7; }

__global__ void claim(double* out) { out[threadIdx.x] = blockIdx.y; }

class Emulator : public testing::Test {
 protected:
  std::vector<double> fetch() {
    std::vector<double> host(kCount);
    stream_.download(host.data(), values_, kCount);
    stream_.wait();
    return host;
  }

  /// The product of an 8 x 8 matrix and itself, at the front of the buffer.
  void square(int leading) {
    const double one = 1;
    const double zero = 0;
    check(cublasDgemmStridedBatched(stream_.blas(), CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one,
                                    values_ + 64, leading, 0, values_ + 64, 8, 0, &zero, values_, 8,
                                    0, 1),
          "squaring");
  }

  Stream stream_;
  Buffer buffer_;
  double* values_ = buffer_.reserve(kCount);
};

TEST_F(Emulator, CatchesAMissingBarrierInEitherDirection) {
  for (const int distance : {1, -1}) {
    launch(stream_, summing_blocks(1, 1), pass_along, values_, distance, true);
    EXPECT_EQ(fetch()[5], 5 + distance);
    launch(stream_, summing_blocks(1, 1), pass_along, values_, distance, false);
    EXPECT_THAT([&] { stream_.wait(); }, fails_with("race"));
  }
}

TEST_F(Emulator, CatchesABarrierThatSomeThreadsSkip) {
  launch(stream_, summing_blocks(1, 1), wait_if_even, values_);
  EXPECT_THAT([&] { stream_.wait(); }, fails_with("skipped a barrier"));
}

TEST_F(Emulator, CatchesARaceBetweenBlocks) {
  launch(stream_, {kCount, 2, 1}, claim, values_);
  EXPECT_THAT([&] { stream_.wait(); }, fails_with("race"));
}

TEST_F(Emulator, CatchesAWriteOutOfBounds) {
  launch(stream_, {kCount, 1, 1}, fill, values_, 0);
  EXPECT_THAT(fetch(), testing::Each(7));
  for (const int shift : {1, -1}) {
    launch(stream_, {kCount, 1, 1}, fill, values_, shift);
    EXPECT_THAT([&] { stream_.wait(); }, fails_with("out of bounds"));
  }
  launch(stream_, {kCount, 1, 1, kCount - 1}, pass_along, values_, 0, true);
  EXPECT_THAT([&] { stream_.wait(); }, fails_with("shared memory went out of bounds"));
}

TEST_F(Emulator, CatchesAWrongLeadingDimension) {
  launch(stream_, {kCount, 1, 1}, fill, values_, 0);
  square(8);
  EXPECT_EQ(fetch()[0], 8 * 7 * 7);
  EXPECT_THAT([&] { square(7); }, fails_with("unsupported value"));
  square(9);
  EXPECT_THAT([&] { stream_.wait(); }, fails_with("out of bounds"));
}

TEST_F(Emulator, WithholdsResultsUntilASynchronisation) {
  Buffer pinned(Place::pinned_host);
  double* host = pinned.reserve(kCount);
  launch(stream_, {kCount, 1, 1}, fill, values_, 0);
  stream_.download(host, values_, kCount);
  EXPECT_TRUE(std::isnan(host[0]));
  stream_.wait();
  EXPECT_EQ(host[0], 7);
}

TEST_F(Emulator, StartsMemoryAsNaN) { EXPECT_THAT(fetch(), testing::Each(testing::IsNan())); }

TEST_F(Emulator, RefusesAGridBeyondTheLimits) {
  EXPECT_THAT(
      [&] {
        launch(stream_, {kCount, 65536, 1}, claim, values_);
      },
      fails_with("invalid configuration"));
}

TEST_F(Emulator, KillsAHostThatReadsDeviceMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(std::printf("%f", *values_), "");
}

}  // namespace
}  // namespace growmlp::cuda
