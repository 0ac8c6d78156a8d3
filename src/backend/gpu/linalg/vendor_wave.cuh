#pragma once

// The one place that knows the vendor's names for what the lanes of a wave (a warp) do together.
// All lanes of the wave must call.

#include <cstdint>

#include "backend/gpu/vendor.hpp"

namespace shakedown::gpu {

inline constexpr int wave_size = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;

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

__device__ inline std::uint64_t wave_max(std::uint64_t value) {
#if __CUDA_ARCH__ >= 800
  const auto high = static_cast<unsigned>(value >> 32U);
  const unsigned best_high = __reduce_max_sync(all_lanes, high);
  const unsigned best_low =
      __reduce_max_sync(all_lanes, high == best_high ? static_cast<unsigned>(value) : 0U);
  return std::uint64_t{best_high} << 32U | best_low;
#else
  for (int mask = wave_size / 2; mask > 0; mask /= 2) {
    const std::uint64_t theirs = from_partner(value, mask);
    value = theirs > value ? theirs : value;
  }
  return value;
#endif
}

/// A launch whose blocks are all resident at once, so that they may wait for each other.
template <class... Parameters>
Status launch_together(void (*kernel)(Parameters...), int blocks, int threads, RawStream stream,
                       Parameters... arguments) {
  void* addresses[] = {&arguments...};  // NOLINT(*-avoid-c-arrays): the runtime's calling convention
  return cudaLaunchCooperativeKernel(kernel, blocks, threads, &addresses[0], 0, stream);
}

}  // namespace shakedown::gpu
