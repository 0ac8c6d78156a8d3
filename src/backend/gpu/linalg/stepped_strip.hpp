#pragma once

#include <cstddef>

#include "backend/gpu/device.hpp"
#include "platform/linalg.hpp"

namespace shakedown::gpu {

/// Linalg::step_strip: one kernel for each column, for a strip of any height.
class SteppedStrip {
 public:
  SteppedStrip(GpuDevice& device, Stream& stream);
  void step(const Strip& piece, Count column, const Offer* offers, int ranks, Offer* mine);

 private:
  Stream& stream_;
  Buffer<std::byte> tally_;
};

}  // namespace shakedown::gpu
