#include "backend/gpu/linalg/tuned_fp64.hpp"

namespace shakedown::gpu {

std::unique_ptr<TunedFp64> make_tuned_fp64(const GpuDevice& /*device*/, Stream& /*stream*/) {
  return nullptr;
}

}  // namespace shakedown::gpu
