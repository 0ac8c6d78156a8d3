#pragma once

#include <memory>

#include "backend/cpu/channel.hpp"
#include "platform/comm.hpp"

namespace shakedown::cpu {

struct CommShape {
  int rank = 0;
  int size = 1;
  /// Calls are made at once, on the caller's thread, since a queue would cost as much as a small one. Only
  /// where no peer shares that thread.
  bool blocking = false;
};

/// Puts a channel's calls on streams, and adds avg and mulsum.
std::unique_ptr<Comm> make_comm(std::unique_ptr<Channel> channel, CommShape shape);

}  // namespace shakedown::cpu
