#pragma once

#include <cstdint>

#include "backend/gpu/device.hpp"
#include "platform/linalg.hpp"

namespace shakedown::gpu {

/// Linalg::factor_strip, as one kernel.
class WholeStrip {
 public:
  static constexpr int widest = 64;

  WholeStrip(GpuDevice& device, Stream& stream);

  /// LinalgShapes::strip_rows
  [[nodiscard]] Count most_rows() const;
  void factor(const Strip& strip);

 private:
  Stream& stream_;
  bool cooperative_;
  int most_blocks_;
  /// Two mailboxes: a launch uses one, and empties the other for the next.
  Buffer<std::uint64_t> mailboxes_;
  int turn_ = 0;
  int last_words_ = 0;  ///< that the last launch posted for each column
};

}  // namespace shakedown::gpu
