#include "world/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"

namespace shakedown::world {
namespace {

// A handler can reach nothing but static storage. Blocking the signals and waiting for them is no way out,
// since libraries start threads before main() does.
std::atomic<int>& noted_signal() {
  static constinit std::atomic<int> signal = 0;
  return signal;
}

}  // namespace

void defer_termination() {
  struct sigaction note = {};
  note.sa_handler = [](int signal) { noted_signal() = signal; };
  note.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited = {};
    if (sigaction(signal, nullptr, &inherited) != 0 ||
        (inherited.sa_handler != SIG_IGN && sigaction(signal, &note, nullptr) != 0)) {
      throw InternalError{"cannot handle signal {}", signal};
    }
  }
}

std::optional<int> pending_termination() {
  const int signal = noted_signal();
  return signal != 0 ? std::optional{signal} : std::nullopt;
}

const char* signal_name(int signal) {
  if (signal == SIGINT) return "SIGINT";
  return signal == SIGHUP ? "SIGHUP" : "SIGTERM";
}

void die_of(int signal) {
  // If either fails, the exit status below says the same.
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
  std::_Exit(128 + signal);
}

}  // namespace shakedown::world
