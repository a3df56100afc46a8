#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// The threads for one of `ranks` processes that a launcher started on this machine: those of
/// `hardware` if it names a number, or else an equal share of the cores. Warns if the launcher has
/// bound this process to fewer cores than it could use.
size_t threads_for_rank(const Hardware& hardware, size_t ranks, const WarningHandler& warn);

}  // namespace growmlp
