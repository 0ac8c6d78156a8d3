#pragma once

// CUDA's half of vendor_wave.cuh.

#include <cstdint>

#include "backend/gpu/vendor.hpp"

namespace shakedown::gpu {

inline constexpr int wave_size = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;
/// As many compute units as the largest GPU has, or a few more, in whole waves.
inline constexpr int most_compute_units = 160;
/// The second launch bound for small blocks whose threads need some 170 registers. CUDA counts blocks on a
/// unit.
inline constexpr int occupancy_with_many_registers = 3;

__device__ inline void rejoin_wave() { __syncwarp(); }

/// The lowest lane in which `condition` holds, or -1.
__device__ inline int first_lane(bool condition) {
  return __ffs(static_cast<int>(__ballot_sync(all_lanes, condition))) - 1;
}

template <class T>
__device__ T from_lane(T value, int lane) {
  return __shfl_sync(all_lanes, value, lane);
}

template <class T>
__device__ T from_partner(T value, int lane_mask) {
  return __shfl_xor_sync(all_lanes, value, lane_mask);
}

/// Keeps the compiler from putting off the arithmetic that leads to `values`. nvcc needs no telling.
template <class Values>
__device__ void finish_here(Values& /*values*/) {}

/// A word that other blocks see whole and soon, in no order with any other.
__device__ inline void post(std::uint64_t& slot, std::uint64_t word) {
  static_cast<volatile std::uint64_t&>(slot) = word;
}
template <class Word>
__device__ Word peek(const Word& slot) {
  return static_cast<const volatile Word&>(slot);
}

}  // namespace shakedown::gpu
