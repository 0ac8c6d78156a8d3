#pragma once

#include "backend/gpu/linalg/hopper/tensor_map.hpp"
#include "backend/gpu/vendor.hpp"

namespace shakedown::gpu::hopper {

/// Whether the current GPU runs the code for sm_90a. If it runs PTX, these kernels are empty.
bool is_built();

/// c -= a b on the current GPU, with `c` by rows.
class Gemm {
 public:
  explicit Gemm(const Properties& properties);

  /// Whether it can do this product, and does it faster than cuBLAS.
  [[nodiscard]] bool suits(MatrixView c, MatrixView a, MatrixView b) const;
  /// `b` is by rows. All three are aligned and not empty, and `c` has an even number of columns.
  void subtract_product(MatrixView c, MatrixView a, MatrixView b, RawStream stream) const;

 private:
  Count multiprocessors_;
  Count cache_bytes_;
  TensorMapper mapper_;
};

}  // namespace shakedown::gpu::hopper
