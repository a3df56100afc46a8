#pragma once

#include "growmlp/dataset.hpp"

namespace growmlp {

inline constexpr size_t kUnknownClass = -1;

/// Each row's class, or kUnknownClass. A label that was never seen as typed may match by value.
std::vector<size_t> read_classes(const Schema& schema, const Table& table);

/// As `encode`, but with targets of zero, so that the table need not have any.
MemoryRows encode_inputs(const Schema& schema, const Table& table);

/// The class that a row's 0/1 targets, or its outputs above `threshold`, stand for.
size_t class_of(std::span<const double> values, double threshold = 0.5);

}  // namespace growmlp
