#pragma once

#include "growmlp/model.hpp"

namespace growmlp::automatic {

/// For --loss auto. `schema` has the squared loss, and any exposure. Each of the losses predicts
/// the mean.
Loss suitable_loss(const Schema& schema, const Table& table);

/// Whether the target is never negative, and has so many zeros that an error would cross zero.
bool stops_at_zero(const Table& table, const std::string& target);

}  // namespace growmlp::automatic
