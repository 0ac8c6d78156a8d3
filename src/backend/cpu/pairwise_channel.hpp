#pragma once

#include <memory>

#include "backend/cpu/channel.hpp"
#include "backend/cpu/transport.hpp"

namespace shakedown::cpu {

/// Collectives in which every rank deals directly with every other: inside a process each byte is then read
/// once, by the rank that needs it. Reductions go in rank order, so their bits never vary.
std::unique_ptr<Channel> make_pairwise_channel(Transport transport);

}  // namespace shakedown::cpu
