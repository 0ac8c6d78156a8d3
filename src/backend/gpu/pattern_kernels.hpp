#pragma once

#include "backend/gpu/vendor.hpp"
#include "platform/pattern.hpp"

namespace shakedown::gpu {

void launch_fill(const Region& region, RawStream stream);
void launch_check(const Region& region, Tally* tally, RawStream stream);

}  // namespace shakedown::gpu
