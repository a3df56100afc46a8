// Matrix products, batched over members with cuBLAS. An empty operand makes each do nothing.
#pragma once

#include "workspace.hpp"

namespace growmlp::cuda {

enum class Output : std::uint8_t { replace, add };

/// outputs[j] = sum over k of weights[j][k] * inputs[k].
template <class Real>
void combine(const Context<Real>& context, const LinesOf<Real>& inputs,
             const LinesOf<Real>& weights, const LinesOf<Real>& outputs, Output mode);

/// outputs[k] = sum over j of weights[j][k] * inputs[j].
template <class Real>
void combine_transposed(const Context<Real>& context, const LinesOf<Real>& inputs,
                        const LinesOf<Real>& weights, const LinesOf<Real>& outputs, Output mode);

/// sums[i][j] += left[i] . right[j], over the tile's chunks in order.
template <class Real>
void cross(const Context<Real>& context, const LinesOf<Real>& left, const LinesOf<Real>& right,
           const Lines& sums);
/// Makes room for a `cross` of up to this many sums.
void need_cross(size_t sums, Needs& needs);

}  // namespace growmlp::cuda
