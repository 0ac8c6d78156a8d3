#include "backend/gpu/linalg/hopper/tensor_map.hpp"

#include <array>
#include <cstdint>

#include "base/error.hpp"

namespace shakedown::gpu::hopper {
namespace {

constexpr Function<CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*, const cuuint64_t*,
                   const cuuint32_t*, const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle,
                   CUtensorMapL2promotion, CUtensorMapFloatOOBfill>
    encode_tiled{"cuTensorMapEncodeTiled"};

}  // namespace

bool is_aligned(MatrixView matrix) {
  return reinterpret_cast<std::uintptr_t>(matrix.data) % (2 * sizeof(double)) == 0 && matrix.stride % 2 == 0;
}

CUtensorMap TensorMapper::map(MatrixView matrix, unsigned box_rows, unsigned box_columns) const {
  const std::array sizes{static_cast<cuuint64_t>(matrix.columns), static_cast<cuuint64_t>(matrix.rows)};
  const cuuint64_t stride_bytes = matrix.stride * sizeof(double);
  const std::array box{box_columns, box_rows};
  const std::array steps{1U, 1U};
  CUtensorMap its{};
  const int status =
      driver_(encode_tiled, &its, CU_TENSOR_MAP_DATA_TYPE_FLOAT64, sizes.size(), matrix.data, sizes.data(),
              &stride_bytes, box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
              CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) throw DeviceError{"{} returned {}", encode_tiled.name, status};
  return its;
}

}  // namespace shakedown::gpu::hopper
