// A model file's contents.
#pragma once

#include "growmlp/model.hpp"

namespace growmlp {

/// Throws InputError if it could not be read back.
std::string model_to_text(const Model& model);
Model model_from_text(std::string_view text, const std::string& source);

}  // namespace growmlp
