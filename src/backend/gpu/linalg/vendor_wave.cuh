#pragma once

// Our names for what the lanes of a wave (a warp) do together, for which all of them must call, and for how
// the blocks of a launch talk to each other.
//
// wave_size is for device code alone. One program holds code for GPUs of both sizes, so the host's value
// means nothing, and no launch or layout may depend on it.

#ifdef __HIP_PLATFORM_AMD__
#include "backend/gpu/linalg/vendor_wave_hip.cuh"
#else
#include "backend/gpu/linalg/vendor_wave_cuda.cuh"
#endif

namespace shakedown::gpu {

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

/// A launch whose blocks may wait for each other; there are no more of them than compute units. In a plain
/// launch too, each block finds a unit once the kernels before it have ended.
template <class... Parameters>
Status launch_together(void (*kernel)(Parameters...), bool cooperative, int blocks, int threads,
                       RawStream stream, Parameters... arguments) {
  void* addresses[] = {&arguments...};  // NOLINT(*-avoid-c-arrays): the runtime's calling convention
  const auto* const entry = reinterpret_cast<const void*>(kernel);
  return cooperative
             ? SHAKEDOWN_VENDOR(LaunchCooperativeKernel)(entry, blocks, threads, &addresses[0], 0, stream)
             : SHAKEDOWN_VENDOR(LaunchKernel)(entry, blocks, threads, &addresses[0], 0, stream);
}

}  // namespace shakedown::gpu
