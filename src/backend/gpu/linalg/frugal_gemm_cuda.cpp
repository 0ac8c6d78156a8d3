// For narrow products cuBLAS prefers small tiles, which are as fast until the GPU reaches its power limit.
// There they lose up to 11% on Hopper. So such products get the kernel that it chooses for its largest ones.

#include <cublasLt.h>

#include <cstdint>
#include <optional>

#include "backend/gpu/linalg/blas.hpp"

namespace shakedown::gpu::blas {
namespace {

constexpr std::uint32_t alignment = 2 * sizeof(double);
/// With less, the large tiles' start and end, or the compute units that they leave idle, cost the gain.
constexpr int least_depth = 512;
constexpr Count least_values = Count{8} << 20U;

bool is_aligned(const double* values, int rows, int stride) {
  return reinterpret_cast<std::uintptr_t>(values) % alignment == 0 && rows % 2 == 0 && stride % 2 == 0;
}

cublasLtMatrixLayoutOpaque_t layout(int rows, int columns, int stride) {
  cublasLtMatrixLayoutOpaque_t its{};
  check(cublasLtMatrixLayoutInit(&its, CUDA_R_64F, rows, columns, stride));
  return its;
}

std::optional<cublasLtMatmulAlgo_t> kernel_of_large_products(cublasLtHandle_t library,
                                                             cublasLtMatmulDesc_t product) {
  constexpr int order = 32768;
  constexpr int depth = 2048;
  auto factor = layout(order, depth, order);
  auto sums = layout(order, order, order);
  cublasLtMatmulPreferenceOpaque_t preference{};
  check(cublasLtMatmulPreferenceInit(&preference));
  for (const auto operand :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    check(cublasLtMatmulPreferenceSetAttribute(&preference, operand, &alignment, sizeof alignment));
  }
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  const Status status = cublasLtMatmulAlgoGetHeuristic(library, product, &factor, &factor, &sums, &sums,
                                                       &preference, 1, &best, &found);
  if (status != success || found == 0) return std::nullopt;
  return best.algo;
}

}  // namespace

Status frugal_gemm(Handle handle, Form form_a, Form form_b, int m, int n, int k, double alpha,
                   const double* a, int lda, const double* b, int ldb, double beta, double* c, int ldc) {
  const auto usual = [&] {
    return gemm(handle, form_a, form_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  };
  // Only this form has such tiles.
  if (form_a != plain || form_b != transposed || k < least_depth || Count{m} * n < least_values)
    return usual();
  if (!is_aligned(a, m, lda) || !is_aligned(b, n, ldb) || !is_aligned(c, m, ldc)) return usual();

  auto* const library = reinterpret_cast<cublasLtHandle_t>(handle);  // the manual allows this cast
  cublasLtMatmulDescOpaque_t product{};
  check(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_64F, CUDA_R_64F));
  check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSB, &form_b, sizeof form_b));
  auto left = layout(m, k, lda);
  auto right = layout(n, k, ldb);
  auto sums = layout(m, n, ldc);
  const auto kernel = kernel_of_large_products(library, &product);
  cublasLtMatmulHeuristicResult_t fit{};
  if (!kernel ||
      cublasLtMatmulAlgoCheck(library, &product, &left, &right, &sums, &sums, &*kernel, &fit) != success ||
      fit.workspaceSize > 0)
    return usual();
  RawStream stream{};
  check(cublasGetStream(handle, &stream));
  return cublasLtMatmul(library, &product, &alpha, a, &left, b, &right, &beta, c, &sums, c, &sums, &*kernel,
                        nullptr, 0, stream);
}

}  // namespace shakedown::gpu::blas
