#pragma once

#include <algorithm>
#include <cmath>

#include "base/backoff.hpp"

namespace shakedown::cpu {

/// Paces the polling of MPI requests by a rank whose core has other work.
///
/// A library may move a long message in fragments, a few with each poll and only while both ends poll.
/// Sleeping then would cut its rate to a few hundred MB/s. MPI does not tell of such progress, but a poll
/// that copies takes far longer than an idle one.
class PollPacer {
 public:
  explicit PollPacer(Backoff::Seconds spin) : spin_{spin}, backoff_{spin} {}

  /// Returns what `finished` does.
  bool poll(const auto& finished) {
    const Stopwatch clock;
    const bool done = finished();
    const double seconds = clock.seconds();
    // The first poll after a sleep is slow because the caches are cold.
    const bool copied = idle_polls_ > 0 && seconds > std::max(least_copy_seconds, 4 * quickest_);
    quickest_ = std::min(quickest_, seconds);
    if (copied) backoff_ = Backoff{spin_};
    idle_polls_ = copied ? 1 : idle_polls_ + 1;
    return done;
  }

  /// How long to sleep before the next poll; often not at all.
  Backoff::Seconds take_pause() {
    const Backoff::Seconds pause =
        idle_polls_ < polls_before_sleep ? Backoff::Seconds::zero() : backoff_.pause();
    if (pause > Backoff::Seconds::zero()) idle_polls_ = 0;
    return pause;
  }

 private:
  static constexpr double least_copy_seconds = 2e-6;
  static constexpr int polls_before_sleep = 8;

  Backoff::Seconds spin_;
  Backoff backoff_;
  double quickest_ = HUGE_VAL;
  int idle_polls_ = 0;
};

}  // namespace shakedown::cpu
