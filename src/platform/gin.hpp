#pragma once

// GPU-initiated networking: transfers that a kernel starts, between the two ranks of a communicator.

#include <cstdint>

#include "platform/device.hpp"
#include "platform/lease.hpp"

namespace shakedown {

struct GinTest {
  enum class Verb : std::uint8_t { put, get, signal };
  enum class Pace : std::uint8_t {
    stream,     ///< each thread issues all its messages, and then waits
    ping,       ///< waits for each message to complete
    ping_pong,  ///< waits for the peer's answer to each
  };
  /// What a put carries with it.
  enum class Notice : std::uint8_t { none, remote_signal, local_counter };
  /// Which threads may use the same queue.
  enum class Sharing : std::uint8_t { gpu, block, thread };

  Verb verb = Verb::put;
  Pace pace = Pace::stream;
  Notice notice = Notice::none;
  Sharing sharing = Sharing::gpu;
  int blocks = 1;
  int threads = 1;
  int queue_depth = 1024;
  bool skip_credit_check = false;
  bool strong_signal = false;
  bool aggregate = false;
  bool both_ways = false;

  /// Each thread is a lane, with its own stretch of the buffers.
  [[nodiscard]] constexpr int lanes() const { return blocks * threads; }
  [[nodiscard]] constexpr bool issues(int rank) const {
    return rank == 0 || both_ways || pace == Pace::ping_pong;
  }
  /// Whether data lands in the target buffer of `rank`.
  [[nodiscard]] constexpr bool fills_target(int rank) const {
    return verb != Verb::signal && issues(verb == Verb::get ? rank : 1 - rank);
  }
};

class GinLink : public Lease {
 public:
  /// Both ranks call. Lane k moves stretch k of one rank's `source` to the same of the other's `target`,
  /// `iterations` times. Both are symmetric registrations. All data has landed when the stream gets past it.
  virtual void enqueue(const void* source, void* target, Count bytes, int iterations, Stream& stream) = 0;
};

}  // namespace shakedown
