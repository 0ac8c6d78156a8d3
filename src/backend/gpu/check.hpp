#pragma once

#include <source_location>

#include "backend/gpu/vendor.hpp"

namespace shakedown::gpu {

/// Throws a DeviceError that names the failing line.
[[noreturn]] void fail(const char* reason, std::source_location at);

void check(Status status, std::source_location at = std::source_location::current());

/// After a kernel launch.
inline void check_launch(std::source_location at = std::source_location::current()) {
  check(take_last_error(), at);
}

}  // namespace shakedown::gpu
