#pragma once

#include "apps/worker.hpp"
#include "platform/linalg.hpp"

namespace shakedown::apps {

/// The whole of a Linpack worker's main().
int run_linpack(std::span<char*> arguments, const BackendChoice& backend, const LinalgFactory& make_linalg);

}  // namespace shakedown::apps
