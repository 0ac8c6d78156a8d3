#pragma once

// A decorator around Backend and Comm, for whatever must see every call without the caller knowing.

#include <memory>
#include <span>
#include <vector>

#include "platform/backend.hpp"

namespace shakedown {

/// Any call of a Comm, by the memory that it touches on this rank.
struct CommCall {
  Stream& stream;
  bool collective = true;  ///< if not, it is an exchange, and the peers below mean something
  DataType type = DataType::uint8;
  std::span<const Send> inputs;  ///< entries of no bytes stand for nothing
  std::span<const Receive> outputs;
};

/// Surrounds the calls of one communicator.
class CommHook {
 public:
  virtual ~CommHook() = default;
  virtual void before(const CommCall& call) = 0;
  virtual void after(const CommCall& call) = 0;
};

/// Serves one member.
class BackendHook {
 public:
  virtual ~BackendHook() = default;
  /// All members call, after each connect(). Returns a hook for each seat, null where none is wanted.
  virtual std::vector<std::unique_ptr<CommHook>> connected(World& world, std::span<const Seat> seats,
                                                           std::span<const std::unique_ptr<Comm>> comms,
                                                           double seconds) = 0;
  /// Stands in for `inner.group(calls)`. Only when that returns are the calls surely on their streams.
  virtual void group(Backend& inner, const std::function<void()>& calls) = 0;
};

/// Both must outlive the result, and `hook` also the communicators that it makes.
std::unique_ptr<Backend> intercept(Backend& inner, BackendHook& hook);

}  // namespace shakedown
