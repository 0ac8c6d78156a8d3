#pragma once

// How ranks in different processes reach each other. One of network_mpi.cpp and network_none.cpp is built.

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "backend/cpu/channel.hpp"
#include "platform/backend.hpp"

namespace shakedown::cpu {

/// Messages in flight between one rank and ranks of other processes. Peers are ranks of the job.
class Wire {
 public:
  virtual ~Wire() = default;
  virtual void start(const Send& send) = 0;
  virtual void start(const Receive& receive) = 0;
  /// Makes progress, and tells whether all that was started has finished.
  virtual bool finished() = 0;
  /// Waits for that inside the library.
  virtual void finish() = 0;
};

/// This process's end of the communicators that one connect() makes.
class Network {
 public:
  virtual ~Network() = default;
  virtual std::unique_ptr<Wire> wire_for(int job_rank) = 0;
  /// Only where each process is one rank, and all call. Returns the library's own collectives among the
  /// seat's group, or null if the seat stays out. `oversized` takes the calls whose sizes overflow an int.
  virtual std::unique_ptr<Channel> native_channel(const Seat& seat, Waiting waiting,
                                                  std::unique_ptr<Channel> oversized) = 0;
};

/// One thread of every process calls. No single message is longer than `longest_message` bytes.
std::unique_ptr<Network> join_network(int ranks_per_process, Count longest_message);

std::map<std::string, std::string> network_versions();

}  // namespace shakedown::cpu
