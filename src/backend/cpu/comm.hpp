#pragma once

#include <memory>

#include "backend/cpu/channel.hpp"
#include "platform/comm.hpp"

namespace shakedown::cpu {

struct CommShape {
  int rank = 0;
  int size = 1;
  bool unhurried = false;  ///< see CpuStream::call_unhurried; only where no peer shares the caller's thread
};

/// Puts a channel's calls on streams, and adds avg and mulsum.
std::unique_ptr<Comm> make_comm(std::unique_ptr<Channel> channel, CommShape shape);

}  // namespace shakedown::cpu
