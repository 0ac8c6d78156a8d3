#pragma once

#include <cstdint>

#include "backend/gpu/device.hpp"
#include "platform/linalg.hpp"

namespace shakedown::gpu {

/// Linalg::factor_strip, as one kernel that keeps the whole strip in registers.
class WholeStrip {
 public:
  WholeStrip(GpuDevice& device, Stream& stream);

  /// LinalgShapes::strip_values
  [[nodiscard]] Count capacity() const;
  void factor(const Strip& strip);

 private:
  Stream& stream_;
  bool cooperative_;
  int most_blocks_;
  /// Two mailboxes: a launch uses one, and empties the other for the next.
  Buffer<std::uint64_t> mailboxes_;
  int turn_ = 0;
  int last_blocks_ = 0;
};

}  // namespace shakedown::gpu
