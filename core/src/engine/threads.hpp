// Threads for a shared machine. OpenMP's spin for milliseconds while they wait, which starves other
// processes, and they do not survive a fork.
#pragma once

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

/// Returns once the counter differs from `old`. It spins only briefly before it sleeps, so whoever
/// changes the counter must call notify_all.
void wait_for_change(const std::atomic<std::uint32_t>& counter, std::uint32_t old);

}  // namespace growmlp
