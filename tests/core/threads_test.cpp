#include "engine/threads.hpp"

#include <gmock/gmock.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <numeric>
#include <set>
#include <thread>

#include "support/system.hpp"

namespace growmlp::test {
namespace {

/// The threads of a loop in which each body waits until all have begun.
std::set<std::thread::id> threads_that_meet(size_t threads) {
  std::vector<std::thread::id> ids(threads);
  std::atomic<std::uint32_t> arrived = 0;
  parallel_for(threads, threads, [&](size_t /*index*/, size_t thread) {
    ids.at(thread) = std::this_thread::get_id();
    ++arrived;
    os::wake_all(arrived);
    for (std::uint32_t now = arrived; now < threads; now = arrived) wait_for_change(arrived, now);
  });
  return {ids.begin(), ids.end()};
}

TEST(ThreadPool, RunsBodiesAtTheSameTime) {
  EXPECT_THAT(threads_that_meet(4),
              testing::AllOf(testing::SizeIs(4), testing::Contains(std::this_thread::get_id())));
}

TEST(ThreadPool, VisitsEachIndexOnceOnNoMoreThreadsThanAsked) {
  for (const size_t threads : {5, 1, 2, 3}) {
    for (const size_t count : {0, 1, 2, 1001}) {
      std::vector<std::atomic<int>> visits(count);
      parallel_for(threads, count, [&](size_t index, size_t thread) {
        EXPECT_LT(thread, threads);
        ++visits.at(index);
      });
      parallel_for_runs(threads, count, [&](size_t index) { visits.at(index) += 10; });
      for (const auto& visited : visits) ASSERT_EQ(visited, 11);
    }
  }
}

TEST(ThreadPool, PassesOnTheLowestIndexsExceptionAndGoesOnWorking) {
  const auto fail_from_seven = [](size_t index, size_t /*thread*/) {
    if (index >= 7) throw std::runtime_error(std::to_string(index));
  };
  const auto nothing = [](size_t /*index*/, size_t /*thread*/) {};
  const auto throws_seven = testing::ThrowsMessage<std::runtime_error>(testing::StrEq("7"));
  EXPECT_THAT([&] { parallel_for(3, 100, fail_from_seven); }, throws_seven);
  EXPECT_THAT([&] { parallel_for_ordered(3, 100, fail_from_seven, nothing); }, throws_seven);
  EXPECT_THAT([&] { parallel_for_ordered(3, 100, nothing, fail_from_seven); }, throws_seven);
  EXPECT_EQ(threads_that_meet(3).size(), 3);
}

TEST(ThreadPool, FinishesInOrderThoughTheFirstBodyEndsLater) {
  std::atomic<std::uint32_t> second_done = 0;
  std::vector<size_t> held(3);
  std::vector<size_t> finished;
  parallel_for_ordered(
      held.size(), 50,
      [&](size_t index, size_t thread) {
        if (index == 0) wait_for_change(second_done, 0);
        held[thread] = index;
        if (index == 1) ++second_done;
        os::wake_all(second_done);
      },
      [&](size_t /*index*/, size_t thread) { finished.push_back(held[thread]); });
  std::vector<size_t> expected(50);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(finished, expected);
}

TEST(ThreadPool, KeepsANestedLoopOnItsThread) {
  parallel_for(2, 4, [](size_t /*index*/, size_t /*thread*/) {
    parallel_for(2, 100, [outer = std::this_thread::get_id()](size_t /*index*/, size_t thread) {
      EXPECT_EQ(std::this_thread::get_id(), outer);
      EXPECT_EQ(thread, 0);
    });
  });
}

TEST(ThreadPool, RunsATaskBesideLoopsAndPassesOnEitherException) {
  for (int round = 0; round < 20; ++round) {
    std::atomic<std::uint32_t> begun = 0;
    side_by_side(
        2,
        [&] {
          wait_for_change(begun, 0);
          EXPECT_EQ(threads_that_meet(2).size(), 2);
        },
        [&](size_t /*threads*/) {
          ++begun;
          os::wake_all(begun);
        });
  }
  const auto fail = [](auto...) { throw std::runtime_error("failed"); };
  const auto nothing = [](auto...) {};
  for (const size_t threads : {1, 2}) {
    EXPECT_THROW(side_by_side(threads, fail, nothing), std::runtime_error);
    EXPECT_THROW(side_by_side(threads, nothing, fail), std::runtime_error);
  }
}

TEST(ThreadPool, ServesTwoCallersAtOnce) {
  const auto meet_often = [] {
    for (int round = 0; round < 20; ++round) EXPECT_EQ(threads_that_meet(2).size(), 2);
  };
  const std::jthread other(meet_often);
  meet_often();
}

#ifndef _WIN32
TEST(ThreadPool, HasThreadsAgainInAForkedChild) {
  threads_that_meet(3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // Turns a hang into a failure.
    _exit(static_cast<int>(threads_that_meet(3).size()));
  }
  int status = 0;
  waitpid(child, &status, 0);
  ASSERT_TRUE(WIFEXITED(status));
  EXPECT_EQ(WEXITSTATUS(status), 3);
}
#endif

}  // namespace
}  // namespace growmlp::test
