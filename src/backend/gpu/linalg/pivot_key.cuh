#pragma once

#include <cstdint>

#include "backend/gpu/linalg/vendor_wave.cuh"

namespace shakedown::gpu {

/// Orders candidates for a pivot as integers: by magnitude, with NaN above all so that it is never hidden.
/// Zero is no key, and can mean "not written yet".
using Key = std::uint64_t;
inline constexpr Key no_candidate = 1;

__device__ inline Key key_of(double value) {
  constexpr Key magnitude_bits = ~Key{0} >> 1U;
  return (static_cast<Key>(__double_as_longlong(value)) & magnitude_bits) + no_candidate + 1;
}

struct BlockBest {
  Key key;
  bool mine;  ///< true in one thread: the lowest that has the key
};

/// All threads of the block call, and pass a barrier before they call again.
template <int Threads>
__device__ BlockBest block_best(Key key) {
  constexpr int waves = Threads / wave_size;
  static_assert(waves <= wave_size);
  __shared__ Key wave_keys[waves];
  const int lane = static_cast<int>(threadIdx.x % wave_size);
  const int wave = static_cast<int>(threadIdx.x / wave_size);

  const Key in_wave = wave_max(key);
  if (lane == 0) wave_keys[wave] = in_wave;
  const int best_lane = first_lane(key == in_wave);
  __syncthreads();
  const Key theirs = lane < waves ? wave_keys[lane] : 0;
  const Key best = wave_max(theirs);
  const int best_wave = first_lane(theirs == best);
  return {best, wave == best_wave && lane == best_lane};
}

}  // namespace shakedown::gpu
