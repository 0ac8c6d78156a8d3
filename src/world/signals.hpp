#pragma once

#include <optional>

namespace shakedown::world {

/// From now on SIGINT, SIGTERM and SIGHUP are only noted, unless they were ignored.
void defer_termination();

/// The signal that was noted.
std::optional<int> pending_termination();

/// Of one of those three.
const char* signal_name(int signal);

/// Dies of the signal, so that the parent sees the true cause.
[[noreturn]] void die_of(int signal);

}  // namespace shakedown::world
