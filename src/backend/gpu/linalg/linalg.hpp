#pragma once

#include <memory>

#include "platform/linalg.hpp"

namespace shakedown::gpu {

/// Overrides any request in the environment to emulate FP64, which Linpack's rules forbid. Call it before
/// any thread starts. Fails only for lack of memory.
[[nodiscard]] bool forbid_fp64_emulation();

std::unique_ptr<Linalg> make_linalg(Device& device, Stream& stream);

}  // namespace shakedown::gpu
