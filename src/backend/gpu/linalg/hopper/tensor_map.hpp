#pragma once

#include <cuda.h>

#include "base/shared_library.hpp"
#include "platform/matrix_view.hpp"

namespace shakedown::gpu::hopper {

/// Whether the tensor memory accelerator (TMA) can address it.
bool is_aligned(MatrixView matrix);

/// Describes matrices to the TMA. What a box holds beyond its matrix is loaded as zeros.
class TensorMapper {
 public:
  /// `matrix` is aligned, not empty, and by rows.
  [[nodiscard]] CUtensorMap map(MatrixView matrix, unsigned box_rows, unsigned box_columns) const;

 private:
  // The runtime could find its functions too, but before CUDA 12.5 only in a driver as new as itself.
  SharedLibrary driver_{"libcuda.so.1"};
};

}  // namespace shakedown::gpu::hopper
