// Not std::atomic::wait, which in MinGW 12 can miss its notification and sleep for ever.
#include "support/system.hpp"
#include "support/win32/api.hpp"

namespace growmlp::os {

void sleep_while(const std::atomic<std::uint32_t>& counter, std::uint32_t old) {
  while (counter == old)
    WaitOnAddress(const_cast<std::atomic<std::uint32_t>*>(&counter), &old, sizeof old, INFINITE);
}

void wake_all(std::atomic<std::uint32_t>& counter) { WakeByAddressAll(&counter); }

void call_in_forked_child(void (* /*action*/)()) {}

}  // namespace growmlp::os
