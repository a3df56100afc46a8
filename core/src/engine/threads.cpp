#include "engine/threads.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "support/system.hpp"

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

/// Helpers for one caller at a time. The caller never waits for a helper that has not yet joined
/// the loop, so on a busy machine it simply does the work alone.
class Pool {
 public:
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
    for (; threads_ < threads; ++threads_)
      std::thread(&Pool::serve, this, threads_, announcements_.load()).detach();
  }

  void announce() {
    ++announcements_;
    os::wake_all(announcements_);
  }

  [[noreturn]] void serve(size_t thread, std::uint32_t seen) {
    while (true) {
      wait_for_change(announcements_, seen);
      seen = announcements_;
      if (std::packaged_task<void()>* task = thread == 1 ? task_.exchange(nullptr) : nullptr) {
        (*task)();
        ++tasks_done_;
        os::wake_all(tasks_done_);
      }
      ++visitors_;
      if (Loop* loop = loop_) loop->take_part(thread);
      --visitors_;
      os::wake_all(visitors_);
    }
  }

  /// With the caller.
  size_t threads_ = 1;
  std::atomic<Loop*> loop_ = nullptr;
  /// Goes up for each new loop or task.
  std::atomic<std::uint32_t> announcements_ = 0;
  /// Helpers that may be reading `loop_`, which lives on the caller's stack.
  std::atomic<std::uint32_t> visitors_ = 0;
  std::atomic<std::packaged_task<void()>*> task_ = nullptr;
  std::atomic<std::uint32_t> tasks_done_ = 0;
  /// Only the caller reads these two.
  std::uint32_t tasks_awaited_ = 0;
  bool busy_ = false;
};

/// No pool is ever destroyed: on Windows, a thread that is ending cannot wait for its helpers.
struct IdlePools {
  std::mutex mutex;
  std::vector<Pool*> pools;
};

IdlePools* idle = nullptr;
thread_local Pool* own_pool = nullptr;

/// Also for a forked child, which has none of the helpers.
void start_afresh() {
  idle = new IdlePools;
  own_pool = nullptr;
}

/// This thread's pool, which its outermost call borrows.
class BorrowedPool {
 public:
  BorrowedPool() {
    if (!outermost_) return;
    [[maybe_unused]] static const bool started =
        (start_afresh(), os::call_in_forked_child(start_afresh), true);
    const std::lock_guard lock(idle->mutex);
    if (idle->pools.empty()) idle->pools.push_back(new Pool);
    own_pool = idle->pools.back();
    idle->pools.pop_back();
  }
  BorrowedPool(const BorrowedPool&) = delete;
  BorrowedPool& operator=(const BorrowedPool&) = delete;
  ~BorrowedPool() {
    if (!outermost_) return;
    const std::lock_guard lock(idle->mutex);
    idle->pools.push_back(std::exchange(own_pool, nullptr));
  }

  Pool* operator->() const { return own_pool; }

 private:
  bool outermost_ = own_pool == nullptr;
};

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
  os::sleep_while(counter, old);
}

void parallel_for(size_t threads, size_t count, const std::function<void(size_t, size_t)>& body) {
  threads = std::min(threads, count);
  if (threads <= 1 || inside_loop) {
    for (size_t index = 0; index < count; ++index) body(index, 0);
    return;
  }
  Loop loop(threads, count, body);
  BorrowedPool()->run(loop, threads);
  loop.rethrow();
}

void side_by_side(size_t threads, const std::function<void()>& own,
                  const std::function<void(size_t)>& other) {
  // The helper's own helpers come on top of ours, so they are few.
  std::packaged_task<void()> task([&] { other(std::max<size_t>(threads / 4, 1)); });
  const BorrowedPool pool;
  if (threads <= 1 || inside_loop || !pool->offer(task)) {
    own();
    return other(threads);
  }
  std::exception_ptr fault;
  try {
    own();
  } catch (...) {
    fault = std::current_exception();
  }
  pool->conclude();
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
    os::wake_all(turn);
    if (fault) std::rethrow_exception(fault);
  });
}

}  // namespace growmlp
