// Preloaded, it harms an NVIDIA GPU's work as a bad card would: Shakedown does not know of it.
//   MEDDLE_DELAY=0.25  every matrix product takes 25% longer
//   MEDDLE_FLIP=7      one bit is wrong in the result of the seventh all-reduce of floats

#include <cublas_v2.h>
#include <dlfcn.h>
#include <nccl.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

double setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nobody sets variables by now
  return value == nullptr ? 0 : std::stod(value);
}

__device__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// Products on several streams overlap, so each has a place of its own.
__device__ std::uint64_t& start_of(unsigned product) {
  constexpr unsigned places = 4096;
  static std::uint64_t starts[places];
  return starts[product % places];
}

__global__ void note_start(unsigned product) { start_of(product) = nanoseconds(); }

__global__ void linger(unsigned product, double share) {
  const std::uint64_t end = nanoseconds();
  const auto until = end + static_cast<std::uint64_t>(share * static_cast<double>(end - start_of(product)));
  while (nanoseconds() < until) {
  }
}

__global__ void flip_bit(std::uint32_t* word) { *word ^= 1U; }

template <class... Rest>
cublasStatus_t delayed(const char* name, cublasHandle_t handle, Rest... rest) {
  static std::atomic<unsigned> products = 0;
  const auto real = reinterpret_cast<cublasStatus_t (*)(cublasHandle_t, Rest...)>(dlsym(RTLD_NEXT, name));
  const double share = setting("MEDDLE_DELAY");
  cudaStream_t stream = nullptr;
  if (share == 0 || cublasGetStream(handle, &stream) != CUBLAS_STATUS_SUCCESS) return real(handle, rest...);
  const unsigned product = products++;
  note_start<<<1, 1, 0, stream>>>(product);
  const cublasStatus_t status = real(handle, rest...);
  linger<<<1, 1, 0, stream>>>(product, share);
  return status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): NVIDIA's
extern "C" cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                                       int m, int n, int k, const void* alpha, const void* a,
                                       cudaDataType type_a, int lda, const void* b, cudaDataType type_b,
                                       int ldb, const void* beta, void* c, cudaDataType type_c, int ldc,
                                       cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return delayed("cublasGemmEx", handle, op_a, op_b, m, n, k, alpha, a, type_a, lda, b, type_b, ldb, beta, c,
                 type_c, ldc, compute, algorithm);
}

extern "C" ncclResult_t ncclAllReduce(const void* send, void* recv, size_t count, ncclDataType_t type,
                                      ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  static std::atomic<int> calls = 0;
  const auto real = reinterpret_cast<decltype(&ncclAllReduce)>(dlsym(RTLD_NEXT, "ncclAllReduce"));
  const ncclResult_t result = real(send, recv, count, type, op, comm, stream);
  if (type == ncclFloat && count > 0 && ++calls == static_cast<int>(setting("MEDDLE_FLIP"))) {
    flip_bit<<<1, 1, 0, stream>>>(static_cast<std::uint32_t*>(recv) + count / 2);
    (void)std::fputs("meddler: flipped a bit\n", stderr);
  }
  return result;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
