#pragma once

#include <cuda.h>

#include "platform/matrix_view.hpp"

namespace shakedown::gpu::hopper {

/// Whether the tensor memory accelerator (TMA) can address it.
bool is_aligned(MatrixView matrix);

/// Describes matrices to the TMA. What a box holds beyond its matrix is loaded as zeros.
class TensorMapper {
 public:
  TensorMapper();

  /// `matrix` is aligned, not empty, and by rows.
  [[nodiscard]] CUtensorMap map(MatrixView matrix, unsigned box_rows, unsigned box_columns) const;

 private:
  decltype(&cuTensorMapEncodeTiled) encode_;
};

}  // namespace shakedown::gpu::hopper
