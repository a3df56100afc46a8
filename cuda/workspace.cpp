#include "workspace.hpp"

#include <algorithm>
#include <numeric>

namespace growmlp::cuda {
namespace {

/// The limit of a grid's z dimension.
constexpr size_t kMostMembers = 65535;
/// Larger tiles gain nothing, and would crowd out whoever shares the device.
constexpr size_t kLargestBudget = size_t{8} << 30U;

Needs bytes_for(const Needs& needs, const Plan& plan, size_t chunk_rows) {
  Needs bytes{};
  for (size_t slot = 0; slot < kSlots; ++slot) {
    const size_t repeats = slot < kRecords    ? plan.rows
                           : slot < kPartials ? 1
                                              : plan.rows / chunk_rows;
    bytes[slot] = needs[slot] * repeats * plan.members * sizeof(double);
  }
  return bytes;
}

size_t total(const Needs& bytes) { return std::accumulate(bytes.begin(), bytes.end(), size_t{0}); }

}  // namespace

void Workspace::reset() {
  for (Buffer& buffer : buffers_) buffer.release();
  // The rest is for the libraries' own workspaces.
  budget_ = std::min(free_device_bytes() / 4 * 3, kLargestBudget);
}

Plan Workspace::prepare(const Needs& needs, size_t members, size_t rows, size_t chunk_rows) {
  Plan plan{std::clamp<size_t>(members, 1, kMostMembers), rows};
  // Fewer members first: with all rows in one tile, states are computed once and not twice.
  while (total(bytes_for(needs, plan, chunk_rows)) > budget_) {
    if (plan.members > 1) {
      plan.members = divide_up(plan.members, 2);
    } else if (plan.rows > chunk_rows) {
      plan.rows = divide_up(plan.rows / chunk_rows, 2) * chunk_rows;
    } else {
      break;  // The allocation says whether the least piece fits after all.
    }
  }
  const Needs bytes = bytes_for(needs, plan, chunk_rows);
  size_t kept = 0;
  for (size_t slot = 0; slot < kSlots; ++slot)
    kept += std::max(bytes[slot], buffers_[slot].bytes());
  for (size_t slot = 0; slot < kSlots && kept > budget_; ++slot) buffers_[slot].release();
  // A growing layer would otherwise free and allocate every buffer for each new unit.
  const bool roomy = 2 * kept <= budget_;
  for (size_t slot = 0; slot < kSlots; ++slot) {
    Buffer& buffer = buffers_[slot];
    if (bytes[slot] > buffer.bytes())
      buffer.reserve_bytes(std::max(bytes[slot], roomy ? 2 * buffer.bytes() : 0));
  }
  needs_ = needs;
  plan_ = plan;
  return plan;
}

}  // namespace growmlp::cuda
