#pragma once

#include "backend/gpu/linalg/hopper/tensor_map.hpp"
#include "backend/gpu/vendor.hpp"

namespace shakedown::gpu::hopper {

/// Linalg::solve_unit_lower on the current GPU, as one kernel.
class Trsm {
 public:
  Trsm();

  /// Whether it can solve with this triangle, and is faster than splitting it.
  [[nodiscard]] static bool suits(MatrixView l);
  /// `l` is aligned, and `b` is not empty.
  void solve_unit_lower(MatrixView l, MatrixView b, RawStream stream) const;

 private:
  TensorMapper mapper_;
};

}  // namespace shakedown::gpu::hopper
