#pragma once

#include <span>

#include "apps/worker.hpp"

namespace shakedown::apps {

/// The main() of the collectives worker, under any of its names.
int run_collectives(std::span<char*> arguments, const BackendChoice& backend);

}  // namespace shakedown::apps
