#pragma once

#include "platform/pattern.hpp"

namespace shakedown::cpu {

void fill_region(const Region& region);
Tally check_region(const Region& region);

}  // namespace shakedown::cpu
