#include "engine/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace growmlp {
namespace {

using std::size_t;

thread_local bool inside_loop = false;

class Loop {
 public:
  Loop(size_t threads, size_t count, const std::function<void(size_t, size_t)>& body)
      : threads_(threads), count_(count), body_(body) {}

  void take_part(size_t thread) {
    if (thread >= threads_) return;
    inside_loop = true;
    for (size_t index = next_++; index < count_; index = next_++) {
      try {
        body_(index, thread);
      } catch (...) {
        const std::lock_guard lock(fault_mutex_);
        if (fault_ && faulty_index_ < index) continue;
        fault_ = std::current_exception();
        faulty_index_ = index;
      }
    }
    inside_loop = false;
  }

  void rethrow() const {
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  size_t threads_;
  size_t count_;
  const std::function<void(size_t, size_t)>& body_;
  std::atomic<size_t> next_ = 0;
  std::mutex fault_mutex_;
  std::exception_ptr fault_;
  size_t faulty_index_ = 0;
};

/// The helpers of one calling thread. The caller never waits for a helper that has not yet joined
/// the loop, so on a busy machine it simply does the work alone.
class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    closing_ = true;
    announce();
    for (std::thread& helper : helpers_) helper.join();
  }

  void run(Loop& loop, size_t threads) {
    hire(threads);
    loop_ = &loop;
    announce();
    loop.take_part(0);
    loop_ = nullptr;
    while (const std::uint32_t busy = visitors_) wait_for_change(visitors_, busy);
  }

  /// Offers a task to the first helper. Returns false if one is under way.
  bool offer(std::packaged_task<void()>& task) {
    if (busy_) return false;
    hire(2);
    busy_ = true;
    task_ = &task;
    announce();
    return true;
  }
  /// Does the offered task here if the helper has not begun it, and else waits for it.
  void conclude() {
    if (std::packaged_task<void()>* task = task_.exchange(nullptr)) {
      (*task)();
    } else {
      wait_for_change(tasks_done_, tasks_awaited_++);
    }
    busy_ = false;
  }

 private:
  void hire(size_t threads) {
    while (helpers_.size() + 1 < threads)
      helpers_.emplace_back(&Pool::serve, this, helpers_.size() + 1, announcements_.load());
  }

  void announce() {
    ++announcements_;
    announcements_.notify_all();
  }

  void serve(size_t thread, std::uint32_t seen) {
    while (!closing_) {
      wait_for_change(announcements_, seen);
      seen = announcements_;
      if (std::packaged_task<void()>* task = thread == 1 ? task_.exchange(nullptr) : nullptr) {
        (*task)();
        ++tasks_done_;
        tasks_done_.notify_all();
      }
      ++visitors_;
      if (Loop* loop = loop_) loop->take_part(thread);
      --visitors_;
      visitors_.notify_all();
    }
  }

  std::vector<std::thread> helpers_;
  std::atomic<Loop*> loop_ = nullptr;
  /// Goes up for each new loop, and when the pool closes.
  std::atomic<std::uint32_t> announcements_ = 0;
  /// Helpers that may be reading `loop_`, which lives on the caller's stack.
  std::atomic<std::uint32_t> visitors_ = 0;
  std::atomic<bool> closing_ = false;
  std::atomic<std::packaged_task<void()>*> task_ = nullptr;
  std::atomic<std::uint32_t> tasks_done_ = 0;
  /// Only the caller reads these two.
  std::uint32_t tasks_awaited_ = 0;
  bool busy_ = false;
};

thread_local std::unique_ptr<Pool> own_pool;

/// A forked child has none of the helpers, so it can neither use nor join them.
void abandon_pool() { [[maybe_unused]] const Pool* orphan = own_pool.release(); }

Pool& pool() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, abandon_pool);
  if (!own_pool) own_pool = std::make_unique<Pool>();
  return *own_pool;
}

}  // namespace

void wait_for_change(const std::atomic<std::uint32_t>& counter, std::uint32_t old) {
  // About what it costs to sleep and be woken. Yielding lets another process have the core.
  constexpr std::chrono::microseconds kLongestSpin{50};
  constexpr int kLooksPerYield = 500;
  const auto start = std::chrono::steady_clock::now();
  do {
    for (int look = 0; look < kLooksPerYield; ++look) {
      if (counter != old) return;
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() - start < kLongestSpin);
  counter.wait(old);
}

void parallel_for(size_t threads, size_t count, const std::function<void(size_t, size_t)>& body) {
  threads = std::min(threads, count);
  if (threads <= 1 || inside_loop) {
    for (size_t index = 0; index < count; ++index) body(index, 0);
    return;
  }
  Loop loop(threads, count, body);
  pool().run(loop, threads);
  loop.rethrow();
}

void side_by_side(size_t threads, const std::function<void()>& own,
                  const std::function<void(size_t)>& other) {
  // The helper's own helpers come on top of ours, so they are few.
  std::packaged_task<void()> task([&] { other(std::max<size_t>(threads / 4, 1)); });
  if (threads <= 1 || inside_loop || !pool().offer(task)) {
    own();
    return other(threads);
  }
  std::exception_ptr fault;
  try {
    own();
  } catch (...) {
    fault = std::current_exception();
  }
  pool().conclude();
  if (fault) std::rethrow_exception(fault);
  task.get_future().get();
}

void parallel_for_ordered(size_t threads, size_t count,
                          const std::function<void(size_t, size_t)>& body,
                          const std::function<void(size_t, size_t)>& finish) {
  std::atomic<std::uint32_t> turn = 0;
  parallel_for(threads, count, [&](size_t index, size_t thread) {
    const auto wait_for_turn = [&] {
      for (std::uint32_t now = turn; now != static_cast<std::uint32_t>(index); now = turn)
        wait_for_change(turn, now);
    };
    // A failed index must still take its turn, or the later ones would wait for ever.
    std::exception_ptr fault;
    try {
      body(index, thread);
      wait_for_turn();
      finish(index, thread);
    } catch (...) {
      fault = std::current_exception();
      wait_for_turn();
    }
    ++turn;
    turn.notify_all();
    if (fault) std::rethrow_exception(fault);
  });
}

}  // namespace growmlp
