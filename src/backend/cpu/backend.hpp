#pragma once

#include <memory>

#include "backend/cpu/stream.hpp"
#include "platform/backend.hpp"

namespace shakedown::cpu {

/// Ways for tests to reach what is otherwise rare.
struct Stress {
  Jitter jitter;
  /// In bytes. MPI counts in ints, so longer messages are cut.
  Count longest_message = gibibyte;
};

std::unique_ptr<Backend> make_backend(const BackendOptions& options);
std::unique_ptr<Backend> make_backend(const BackendOptions& options, const Stress& stress);

}  // namespace shakedown::cpu
