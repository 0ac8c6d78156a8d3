#pragma once

// cuBLAS's half of vendor_blas.hpp.

#include <cublas_v2.h>

#include <array>
#include <string>
#include <string_view>

#include "backend/gpu/vendor.hpp"
#include "base/format.hpp"
#include "platform/matrix_view.hpp"

namespace shakedown::gpu::blas {

inline constexpr std::string_view library_name = "cuBLAS";

using Handle = cublasHandle_t;
using Status = cublasStatus_t;
using Form = cublasOperation_t;

inline constexpr Status success = CUBLAS_STATUS_SUCCESS;
inline constexpr Form plain = CUBLAS_OP_N;
inline constexpr Form transposed = CUBLAS_OP_T;

/// With these set to 0, FP64 products are done in FP64, not pieced together from narrower ones.
inline constexpr std::array emulation_switches{"CUBLAS_EMULATE_DOUBLE_PRECISION"};

inline const char* describe(Status status) { return cublasGetStatusString(status); }
inline Status create(Handle* handle) { return cublasCreate(handle); }
inline Status destroy(Handle handle) { return cublasDestroy(handle); }
inline Status set_stream(Handle handle, RawStream stream) { return cublasSetStream(handle, stream); }
inline Status version(Handle handle, std::string& words) {
  int number = 0;
  const Status status = cublasGetVersion(handle, &number);
  words = text("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
  return status;
}

inline Status gemm(Handle handle, Form form_a, Form form_b, int m, int n, int k, double alpha,
                   const double* a, int lda, const double* b, int ldb, double beta, double* c, int ldc) {
  return cublasDgemm(handle, form_a, form_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
}

inline cudaDataType type_of(DataType type) {
  if (type == DataType::float64) return CUDA_R_64F;
  if (type == DataType::float16) return CUDA_R_16F;
  if (type == DataType::bfloat16) return CUDA_R_16BF;
  if (type == DataType::int8) return CUDA_R_8I;
  return type == DataType::int32 ? CUDA_R_32I : CUDA_R_32F;
}

/// BF16 draws less power than FP16, and so is faster where the matrix units have it.
inline DataType fastest_half(const Properties& properties) {
  return properties.major >= 8 ? DataType::bfloat16 : DataType::float16;
}

/// Summed in FP32. `units` is how many compute units it may take, or 0 for all.
inline Status gemm(Handle handle, Form form_a, Form form_b, int m, int n, int k, float alpha, TypedPointer a,
                   int lda, TypedPointer b, int ldb, float beta, TypedPointer c, int ldc, int units) {
  if (const Status status = cublasSetSmCountTarget(handle, units); status != success) return status;
  return cublasGemmEx(handle, form_a, form_b, m, n, k, &alpha, a.address, type_of(a.type), lda, b.address,
                      type_of(b.type), ldb, &beta, c.address, type_of(c.type), ldc,
                      a.type == DataType::float32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                      CUBLAS_GEMM_DEFAULT);
}

/// x = inv(transpose(l)) x
inline Status solve_lower_transposed(Handle handle, int n, const double* l, int ldl, double* x) {
  return cublasDtrsv(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, n, l, ldl, x, 1);
}

}  // namespace shakedown::gpu::blas
