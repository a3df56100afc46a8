#include <pthread.h>

#include "support/system.hpp"

namespace growmlp::os {

void sleep_while(const std::atomic<std::uint32_t>& counter, std::uint32_t old) {
  counter.wait(old);
}

void wake_all(std::atomic<std::uint32_t>& counter) { counter.notify_all(); }

void call_in_forked_child(void (*action)()) { pthread_atfork(nullptr, nullptr, action); }

}  // namespace growmlp::os
