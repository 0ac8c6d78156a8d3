#include "backend/gpu/linalg/hopper/tensor_map.hpp"

#include <array>
#include <cstdint>

#include "backend/gpu/check.hpp"
#include "base/error.hpp"

namespace shakedown::gpu::hopper {
namespace {

/// Through the runtime, so that the program starts on a machine without a driver.
void* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  constexpr unsigned oldest_driver =
      12000;  // a driver refuses a version above its own, which the toolkit's may be
  check(cudaGetDriverEntryPointByVersion(name, &function, oldest_driver, cudaEnableDefault));
#else
  check(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#endif
  if (function == nullptr) throw DeviceError{"the driver has no {}", name};
  return function;
}

}  // namespace

bool is_aligned(MatrixView matrix) {
  return reinterpret_cast<std::uintptr_t>(matrix.data) % (2 * sizeof(double)) == 0 && matrix.stride % 2 == 0;
}

TensorMapper::TensorMapper()
    : encode_{reinterpret_cast<decltype(encode_)>(driver_function("cuTensorMapEncodeTiled"))} {}

CUtensorMap TensorMapper::map(MatrixView matrix, unsigned box_rows, unsigned box_columns) const {
  const std::array sizes{static_cast<cuuint64_t>(matrix.columns), static_cast<cuuint64_t>(matrix.rows)};
  const cuuint64_t stride_bytes = matrix.stride * sizeof(double);
  const std::array box{box_columns, box_rows};
  const std::array steps{1U, 1U};
  CUtensorMap its{};
  const CUresult status =
      encode_(&its, CU_TENSOR_MAP_DATA_TYPE_FLOAT64, sizes.size(), matrix.data, sizes.data(), &stride_bytes,
              box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
              CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw DeviceError{"cuTensorMapEncodeTiled returned {}", static_cast<int>(status)};
  return its;
}

}  // namespace shakedown::gpu::hopper
