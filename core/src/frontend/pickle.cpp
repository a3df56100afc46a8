#include "frontend/pickle.hpp"

#include "model/model_text.hpp"

namespace growmlp {

std::string pickled(const Model& model) { return model_to_text(model); }
Model unpickled(std::string_view text) { return model_from_text(text, "the pickle"); }

}  // namespace growmlp
