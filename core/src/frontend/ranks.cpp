#include "frontend/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/container.hpp"
#include "support/system.hpp"

namespace growmlp {

size_t threads_for_rank(const Hardware& hardware, size_t ranks, const WarningHandler& warn) {
  const size_t own = os::cores_allowed();
  // The launcher's cores are what an unbound rank would get. A scheduler may hold back the rest.
  const size_t machine =
      std::min(std::max(own, os::cores_allowed_to_parent()), container_limits().cores);
  const size_t share = std::max<size_t>(machine / ranks, 1);
  const size_t wanted = std::min(share, hardware.threads.value_or(share));
  if (own < wanted && warn) {
    warn(
        fmt::format("mpirun has bound this rank to {} core{}, though its share of the machine is "
                    "{}. Give mpirun --bind-to none to use them all.",
                    own, own == 1 ? "" : "s", share));
  }
  return hardware.threads.value_or(std::min(share, hardware.thread_count()));
}

}  // namespace growmlp
