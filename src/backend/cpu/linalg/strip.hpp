#pragma once

#include "platform/linalg.hpp"

namespace shakedown::cpu {

// Linalg's methods of the same names, run at once.

void factor_strip(const Strip& strip);
void step_strip(const Strip& piece, Count column, const Offer* offers, int ranks, Offer* mine);
void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip, MatrixView top);

}  // namespace shakedown::cpu
