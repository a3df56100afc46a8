// A network, as the list of layers in a model file. docs/model-file.md describes it.
#pragma once

#include "growmlp/network.hpp"
#include "support/json_file.hpp"

namespace growmlp {

/// Throws InputError if a pruned weight is not zero.
Json layers_to_json(const Network& network);

/// A bias and this many weights.
std::vector<double> read_unit(const Field& field, size_t weights);

/// Reads the networks of one file. A pruned weight takes memory but no room in the file, so the
/// reader bounds their total: a small file must not be able to ask for a huge allocation.
class LayersReader {
 public:
  Network read(const Field& list, size_t inputs, size_t outputs);

 private:
  /// Over all the networks so far: the numbers in the file, and the length of the weight vectors.
  size_t stored_ = 0;
  size_t allocated_ = 0;
};

}  // namespace growmlp
