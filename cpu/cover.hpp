#pragma once

#include "team.hpp"

namespace growmlp::cpu {

Cover cover_blocks(Team<double>& team, const RowSource& rows, const CoverRequest& request);

}  // namespace growmlp::cpu
