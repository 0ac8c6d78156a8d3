#pragma once

#include <memory>

#include "backend/gpu/comm_watch.hpp"
#include "platform/comm_factory.hpp"
#include "platform/world.hpp"

namespace shakedown::gpu {

/// Null if the library is too old.
std::unique_ptr<CommFactory> make_comm_factory(World& world, int device, std::shared_ptr<CommWatch> watch);

}  // namespace shakedown::gpu
