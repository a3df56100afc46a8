#pragma once

#include "growmlp/backend.hpp"

namespace growmlp {

struct CurvedNetwork {};
struct Trainee {};

}  // namespace growmlp
