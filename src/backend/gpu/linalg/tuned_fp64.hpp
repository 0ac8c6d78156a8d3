#pragma once

#include <memory>

#include "backend/gpu/device.hpp"
#include "platform/matrix_view.hpp"

namespace shakedown::gpu {

/// Our own kernels for one family of GPUs, in the shapes at which they beat its BLAS. The methods are
/// Linalg's. One that returns false has left the work to the caller.
class TunedFp64 {
 public:
  virtual ~TunedFp64() = default;
  [[nodiscard]] virtual bool subtract_product(MatrixView c, MatrixView a, MatrixView b) const = 0;
  [[nodiscard]] virtual bool solve_unit_lower(MatrixView l, MatrixView b) const = 0;
};

/// Null if this program has none for the GPU.
std::unique_ptr<TunedFp64> make_tuned_fp64(const GpuDevice& device, Stream& stream);

}  // namespace shakedown::gpu
