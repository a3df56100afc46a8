// Makes a trained network narrower, and so cheaper to train on.
#pragma once

#include "growmlp/population.hpp"

namespace growmlp {

/// For each of the falling `counts`, the network with at most so many hidden units still read. It
/// removes the unit that the others of its layer can best stand in for, by least squares on these
/// rows, and moves its outgoing weights onto them (Hassibi and Stork's optimal brain surgeon). The
/// shape stays: the layers after the first mask only the weights that read a removed unit.
std::vector<CurvedNetwork> with_fewer_units(const CurvedNetwork& network,
                                            std::span<const double> saliency, const RowSource& rows,
                                            std::span<const size_t> counts);

}  // namespace growmlp
