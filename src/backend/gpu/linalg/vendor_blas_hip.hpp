#pragma once

// rocBLAS's half of vendor_blas.hpp.

#include <rocblas/rocblas.h>

#include <array>
#include <string>
#include <string_view>

#include "backend/gpu/vendor.hpp"
#include "platform/matrix_view.hpp"

namespace shakedown::gpu::blas {

inline constexpr std::string_view library_name = "rocBLAS";

using Handle = rocblas_handle;
using Status = rocblas_status;
using Form = rocblas_operation;

inline constexpr Status success = rocblas_status_success;
inline constexpr Form plain = rocblas_operation_none;
inline constexpr Form transposed = rocblas_operation_transpose;

/// rocBLAS hands the products of recent GPUs to hipBLASLt.
inline constexpr std::array emulation_switches{"HIPBLASLT_EMULATE_DOUBLE_PRECISION"};

inline const char* describe(Status status) { return rocblas_status_to_string(status); }
inline Status create(Handle* handle) { return rocblas_create_handle(handle); }
inline Status destroy(Handle handle) { return rocblas_destroy_handle(handle); }
inline Status set_stream(Handle handle, RawStream stream) { return rocblas_set_stream(handle, stream); }
inline Status version(Handle /*handle*/, std::string& words) {
  std::array<char, 256> written{};
  const Status status = rocblas_get_version_string(written.data(), written.size());
  words = written.data();
  return status;
}

inline Status gemm(Handle handle, Form form_a, Form form_b, int m, int n, int k, double alpha,
                   const double* a, int lda, const double* b, int ldb, double beta, double* c, int ldc) {
  return rocblas_dgemm(handle, form_a, form_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
}

inline rocblas_datatype type_of(DataType type) {
  if (type == DataType::float64) return rocblas_datatype_f64_r;
  if (type == DataType::float16) return rocblas_datatype_f16_r;
  if (type == DataType::bfloat16) return rocblas_datatype_bf16_r;
  if (type == DataType::int8) return rocblas_datatype_i8_r;
  return type == DataType::int32 ? rocblas_datatype_i32_r : rocblas_datatype_f32_r;
}

/// Every GPU that has matrix units multiplies FP16 at their full rate.
inline DataType fastest_half(const Properties& /*properties*/) { return DataType::float16; }

/// Summed in FP32. rocBLAS cannot be held to some of the compute units.
inline Status gemm(Handle handle, Form form_a, Form form_b, int m, int n, int k, float alpha, TypedPointer a,
                   int lda, TypedPointer b, int ldb, float beta, TypedPointer c, int ldc, int /*units*/) {
  return rocblas_gemm_ex(handle, form_a, form_b, m, n, k, &alpha, a.address, type_of(a.type), lda, b.address,
                         type_of(b.type), ldb, &beta, c.address, type_of(c.type), ldc, c.address,
                         type_of(c.type), ldc, rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0, 0);
}

inline Status solve_lower_transposed(Handle handle, int n, const double* l, int ldl, double* x) {
  return rocblas_dtrsv(handle, rocblas_fill_lower, transposed, rocblas_diagonal_non_unit, n, l, ldl, x, 1);
}

}  // namespace shakedown::gpu::blas
