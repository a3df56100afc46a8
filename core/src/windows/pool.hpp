#pragma once

#include "growmlp/random.hpp"
#include "windows/features.hpp"

namespace growmlp {

/// The features that a fit may choose from: at most so many, each with a name of its own.
std::vector<WindowFeature> feature_pool(const Windowing& windowing, size_t most, Random random);

}  // namespace growmlp
