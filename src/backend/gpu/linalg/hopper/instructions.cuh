#pragma once

// The PTX of sm_90a that our FP64 kernels use. For other targets, the kernels are empty.

#include <cuda.h>

#include <cstddef>
#include <cstdint>

namespace shakedown::gpu::hopper {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool is_target = true;
#define SHAKEDOWN_TENSOR_MAP const __grid_constant__ CUtensorMap
#else
inline constexpr bool is_target = false;
#define SHAKEDOWN_TENSOR_MAP const CUtensorMap
#endif

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// The block's dynamic shared memory, aligned as the TMA needs it.
template <class T>
__device__ T& shared_memory() {
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): each block has its own
  extern __shared__ __align__(128) std::byte memory[];
  return reinterpret_cast<T&>(memory);
}

/// All lanes call. The compiler then knows that they have the same value, and keeps it in a uniform register.
__device__ inline unsigned uniform(unsigned value) { return __shfl_sync(~0U, value, 0); }

/// All lanes call. True in one of them.
__device__ inline bool is_elected() {
  unsigned elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}

__device__ inline int lane_group() { return static_cast<int>(threadIdx.x % 32 / 4); }
__device__ inline int lane_in_group() { return static_cast<int>(threadIdx.x % 4); }

/// What one lane holds of a product of 16 x Depth by Depth x 8 values, with g = lane_group() and
/// t = lane_in_group():
///   sums[2 h + i]  row g + 8 h, column 2 t + i
///   a[2 i + h]     row g + 8 h, column t + 4 i
///   b[i]           row t + 4 i, column g
using Sums = double[4];

/// sums -= a b, with a depth of 16, 8 or 4. The instruction negates for free.
__device__ inline void subtract_mma(Sums& sums, const double (&a)[8], const double (&b)[4]) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
      "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]), "d"(a[7]), "d"(-b[0]),
        "d"(-b[1]), "d"(-b[2]), "d"(-b[3]));
}
__device__ inline void subtract_mma(Sums& sums, const double (&a)[4], const double (&b)[2]) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(-b[0]), "d"(-b[1]));
}
__device__ inline void subtract_mma(Sums& sums, const double (&a)[2], double b) {
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(a[0]), "d"(a[1]), "d"(-b));
}

/// An mbarrier in shared memory. A phase ends with its last arrival and its last expected byte.
class Barrier {
 public:
  /// The threads then pass another barrier before they use it.
  __device__ void init(unsigned arrivals) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(address()),
        "r"(arrivals)
        : "memory");
  }
  __device__ void arrive_and_expect(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
  }
  /// At its twin in this block of the cluster.
  __device__ void arrive_in(unsigned block) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1; "
        "mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address()),
        "r"(block)
        : "memory");
  }
  /// Until `phase` has ended. The one before the first has.
  __device__ void wait(unsigned phase) const {
    asm volatile(
        "{ .reg .pred ended; again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1; "
        "@!ended bra again; }" ::"r"(address()),
        "r"(phase % 2)
        : "memory");
  }
  [[nodiscard]] __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

__device__ inline void arrive_at_cluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
__device__ inline void wait_for_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

/// How long the L2 cache holds on to what a load brings.
struct CachePolicy {
  __device__ static CachePolicy evict_last() {
    CachePolicy policy;
    asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(policy.bits));
    return policy;
  }
  __device__ static CachePolicy evict_normal() {
    CachePolicy policy;
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy.bits));
    return policy;
  }

  std::uint64_t bits = 0;
};

/// Starts to load the box whose first value is at this row and column. Its bytes count towards `arrived`.
__device__ inline void load_box(void* to, const CUtensorMap& map, int row, int column, Barrier& arrived,
                                CachePolicy policy) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
      "[%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
      "l"(&map), "r"(column), "r"(row), "r"(arrived.address()), "l"(policy.bits)
      : "memory");
}

/// As load_box, to the same place in both blocks of a cluster.
__device__ inline void load_box_for_pair(void* to, const CUtensorMap& map, int row, int column,
                                         Barrier& arrived) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
      "l"(&map), "r"(column), "r"(row), "r"(arrived.address()), "h"(std::uint16_t{0b11})
      : "memory");
}

__device__ inline void prefetch_to_l2(const double* value) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(value));
}

/// Orders this thread's loads and stores of shared memory before the bulk operations that follow.
__device__ inline void fence_for_bulk() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// Starts to add whole, aligned pairs of values in shared memory to those in global memory. The L2 cache does
/// the sums.
__device__ inline void bulk_add(double* to, const double* from, unsigned count) {
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f64 [%0], [%1], %2;" ::"l"(to),
               "r"(shared_address(from)), "r"(8 * count)
               : "memory");
}

/// Until this thread's bulk additions have read their shared memory.
__device__ inline void wait_for_bulk_reads() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

}  // namespace shakedown::gpu::hopper
