#pragma once

// HIP's half of vendor_wave.cuh.

#include <cstdint>

#include "backend/gpu/vendor.hpp"

namespace shakedown::gpu {

// ROCm 7 has neither a constant warpSize nor a macro for it, so the architecture tells. GCN, CDNA and Hygon's
// DCU have only waves of 64; for all later ones, HIP supports only waves of 32.
#if defined(__GFX8__) || defined(__GFX9__) || !defined(__HIP_DEVICE_COMPILE__)
inline constexpr int wave_size = 64;
#else
inline constexpr int wave_size = 32;
#endif
#if defined(__HIP_DEVICE_COMPILE__) && __clang_major__ < 18  // later ones deprecate the macro
static_assert(wave_size == __AMDGCN_WAVEFRONT_SIZE);
#endif
inline constexpr int most_compute_units = 320;
/// HIP counts waves on a SIMD.
inline constexpr int occupancy_with_many_registers = 2;

/// Lanes run in lockstep, so this only keeps the compiler from moving code across it.
__device__ inline void rejoin_wave() { __builtin_amdgcn_wave_barrier(); }

__device__ inline int first_lane(bool condition) {
  return static_cast<int>(__ffsll(__ballot(condition ? 1 : 0))) - 1;
}

template <class T>
__device__ T from_lane(T value, int lane) {
  return __shfl(value, lane, wave_size);
}

template <class T>
__device__ T from_partner(T value, int lane_mask) {
  return __shfl_xor(value, lane_mask, wave_size);
}

// Clang sinks arithmetic to its last use but leaves the loads behind, and then spills hundreds of registers.
template <class Values>
__device__ void finish_here(Values& values) {
#pragma unroll
  for (auto& value : values) asm volatile("" : "+v"(value));
}

// The scope of the agent reaches past a compute unit's cache, and past the L2 of each of an MI300's dies.
// Volatile accesses would too, but the wave would wait for each one.
__device__ inline void post(std::uint64_t& slot, std::uint64_t word) {
  __hip_atomic_store(&slot, word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class Word>
__device__ Word peek(const Word& slot) {
  return __hip_atomic_load(&slot, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

}  // namespace shakedown::gpu
