#pragma once

#include "backend/gpu/vendor.hpp"
#include "platform/matrix_view.hpp"

namespace shakedown::gpu {

/// Linalg::solve_unit_lower without matrix products: for a few dozen rows, where those would not pay.
void substitute(MatrixView l, MatrixView b, RawStream stream);

}  // namespace shakedown::gpu
