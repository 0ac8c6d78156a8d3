#pragma once

#include <memory>

#include "backend/cpu/channel.hpp"
#include "mpi/calls.hpp"
#include "platform/backend.hpp"

namespace shakedown::cpu {

/// MPI's own collectives. Calls that move more than `longest_message` bytes are cut into pieces, or where
/// MPI has no way to do that, left to `pairwise`.
std::unique_ptr<Channel> make_mpi_channel(mpi::Communicator group, Waiting waiting, Count longest_message,
                                          std::unique_ptr<Channel> pairwise);

}  // namespace shakedown::cpu
