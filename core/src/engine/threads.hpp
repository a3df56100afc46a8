// Threads for a shared machine. OpenMP's spin for milliseconds while they wait, which starves other
// processes, and they do not survive a fork.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace growmlp {

/// Calls body(index, thread) for each index below `count`. Indices are handed out in rising order
/// to whichever of `threads` threads is free, and the caller is thread 0. If bodies throw, the
/// exception of the lowest index is passed on once all have ended. A call from within a body runs
/// on that one thread.
void parallel_for(std::size_t threads, std::size_t count,
                  const std::function<void(std::size_t, std::size_t)>& body);

/// As parallel_for, but finish(index, thread) follows each body on its thread, one at a time and in
/// the order of the indices. Partial sums added up there do not depend on the number of threads.
void parallel_for_ordered(std::size_t threads, std::size_t count,
                          const std::function<void(std::size_t, std::size_t)>& body,
                          const std::function<void(std::size_t, std::size_t)>& finish);

/// Calls body(index) for each index below `count`, in one run of neighbours for each thread. That
/// suits many short bodies, for which handing out single indices would cost too much.
template <class Body>
void parallel_for_runs(std::size_t threads, std::size_t count, const Body& body) {
  const std::size_t runs = std::min(std::max<std::size_t>(threads, 1), count);
  parallel_for(runs, runs, [&](std::size_t run, std::size_t /*thread*/) {
    const std::size_t end = count * (run + 1) / runs;
    for (std::size_t index = count * run / runs; index < end; ++index) body(index);
  });
}

/// Calls `own` on this thread and `other` on one of its helpers, which then joins the loops of
/// `own`. With one thread it calls them in turn. `other` is told how many threads its own loops may
/// use.
void side_by_side(std::size_t threads, const std::function<void()>& own,
                  const std::function<void(std::size_t)>& other);

/// Returns once the counter differs from `old`. It spins only briefly before it sleeps, so whoever
/// changes the counter must call os::wake_all.
void wait_for_change(const std::atomic<std::uint32_t>& counter, std::uint32_t old);

}  // namespace growmlp
