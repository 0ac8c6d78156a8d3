#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/gpu/comm_watch.hpp"
#include "platform/backend.hpp"

namespace shakedown::gpu {

/// Backend::connect. Every group starts from an id of its own, so no parent communicator is needed.
std::vector<std::unique_ptr<Comm>> connect(World& world, std::span<const Seat> seats,
                                           const std::shared_ptr<CommWatch>& watch);

}  // namespace shakedown::gpu
