#pragma once

// A decorator around Backend and Comm, for whatever must see every call without the caller knowing.

#include <memory>
#include <span>

#include "platform/backend.hpp"

namespace shakedown {

/// Serves one member.
class BackendHook {
 public:
  virtual ~BackendHook() = default;
  /// All members call, after each connect(). It may put hooks on the communicators (hooked_comm.hpp).
  virtual void connected(World& world, std::span<const Seat> seats, std::span<std::unique_ptr<Comm>> comms,
                         double seconds) = 0;
  /// Stands in for `inner.group(calls)`. Only when that returns are the calls surely on their streams.
  virtual void group(Backend& inner, const std::function<void()>& calls) = 0;
};

/// Both must outlive the result, and `hook` also the communicators that it makes.
std::unique_ptr<Backend> intercept(Backend& inner, BackendHook& hook);

}  // namespace shakedown
