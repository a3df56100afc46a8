// Matrix products, batched over members with cuBLAS. An empty operand makes each do nothing.
#pragma once

#include "workspace.hpp"

namespace growmlp::cuda {

enum class Output : std::uint8_t { replace, add };

/// outputs[j] = sum over k of weights[j][k] * inputs[k].
void combine(const Context& context, const Lines& inputs, const Lines& weights,
             const Lines& outputs, Output mode);

/// outputs[k] = sum over j of weights[j][k] * inputs[j].
void combine_transposed(const Context& context, const Lines& inputs, const Lines& weights,
                        const Lines& outputs, Output mode);

/// sums[i][j] += left[i] . right[j], over the tile's chunks in order.
void cross(const Context& context, const Lines& left, const Lines& right, const Lines& sums);
/// Makes room for a `cross` of up to this many sums.
void need_cross(size_t sums, Needs& needs);

}  // namespace growmlp::cuda
