#pragma once

#include "growmlp/cluster.hpp"

namespace growmlp {

/// A back end whose engines hold only this process's share of the rows, and answer for all of them.
std::unique_ptr<Backend> share_rows(const Backend& backend, Cluster& cluster);

}  // namespace growmlp
