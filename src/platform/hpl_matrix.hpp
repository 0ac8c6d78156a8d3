#pragma once

#include <cstdint>

#include "platform/axis.hpp"

namespace shakedown {

/// Some number of steps of HPL's linear congruential generator: x -> factor * x + offset, modulo 2^64.
struct Leap {
  std::uint64_t factor = 1;
  std::uint64_t offset = 0;

  /// By repeated squaring.
  static constexpr Leap of(std::uint64_t steps) {
    Leap total;
    Leap power{.factor = 6364136223846793005U, .offset = 1};
    for (; steps != 0; steps /= 2) {
      if (steps % 2 != 0) total = {power.factor * total.factor, power(total.offset)};
      power = {power.factor * power.factor, power(power.offset)};
    }
    return total;
  }

  constexpr std::uint64_t operator()(std::uint64_t state) const { return factor * state + offset; }
};

/// One rank's share of HPL's [A b], whose entry (i, j) is 0.5 - x / 2^64 at step 1 + i + j * n from x = 100.
/// The step splits into a part for the column and a part for the row, so an entry costs one multiplication.
struct HplMatrix {
  Count n = 0;
  Axis rows;
  Axis columns;

  [[nodiscard]] constexpr std::uint64_t column_state(Count local_column) const {
    constexpr std::uint64_t seed = 100;
    return Leap::of(1 + columns.global(local_column) * n)(seed);
  }
  [[nodiscard]] constexpr Leap row_leap(Count local_row) const { return Leap::of(rows.global(local_row)); }
  static constexpr double entry(Leap row, std::uint64_t column) {
    // By halves, which rounds alike: converting all 64 bits at once takes a branch on a random bit.
    const std::uint64_t state = row(column);
    return 0.5 -
           (static_cast<std::uint32_t>(state >> 32U) * 0x1p-32 + static_cast<std::uint32_t>(state) * 0x1p-64);
  }
};

}  // namespace shakedown
