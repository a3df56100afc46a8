// Phrases for a command's output.
#pragma once

// The report uses the same words for sizes and errors, so those two live with the model.
#include "model/describe.hpp"

namespace growmlp {

/// Such as: "species", in 3 classes
std::string describe_targets(const Schema& schema);

/// As --loss takes it, or "cross-entropy".
std::string loss_name(const Schema& schema);
/// Such as: Poisson deviance 0.5231
std::string describe_loss(const Schema& schema, double loss);
/// Such as: "yes" where its probability is above 0.17
std::string describe_threshold(const Model& model);

/// Whether the text would be read back from a file as a finite number.
bool reads_as_number(std::string_view text);
/// For a model that has them.
std::string describe_windows(const Model& model);

}  // namespace growmlp
