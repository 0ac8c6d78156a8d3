#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/units.hpp"

namespace shakedown {

/// Paces a polling loop: it spins at first, then gives the core away for ever longer.
class Backoff {
 public:
  using Seconds = std::chrono::duration<double>;

  explicit Backoff(Seconds spin) : spin_{spin} {}

  /// Zero while spinning. Then an eighth of the wait so far, so that sleeping makes it little longer.
  [[nodiscard]] Seconds pause() const {
    const Seconds waited{clock_.seconds()};
    return waited < spin_ ? Seconds::zero() : std::min<Seconds>(waited / 8, longest_pause);
  }

  void wait() const { std::this_thread::sleep_for(pause()); }

 private:
  static constexpr std::chrono::microseconds longest_pause{400};

  Seconds spin_;
  Stopwatch clock_;
};

}  // namespace shakedown
