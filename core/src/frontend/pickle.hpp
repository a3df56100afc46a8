// A model as a string. It is the model file's text, so it opens in later versions as that does.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

std::string pickled(const Model& model);
Model unpickled(std::string_view text);

}  // namespace growmlp
