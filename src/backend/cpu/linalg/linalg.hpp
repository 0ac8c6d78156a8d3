#pragma once

#include <memory>

#include "platform/linalg.hpp"

namespace shakedown::cpu {

/// On OpenBLAS, from at most as many threads as the device has cores.
std::unique_ptr<Linalg> make_linalg(Device& device, Stream& stream);

}  // namespace shakedown::cpu
