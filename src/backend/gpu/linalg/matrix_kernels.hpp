#pragma once

#include "backend/gpu/vendor.hpp"
#include "platform/linalg.hpp"

namespace shakedown::gpu {

// Linalg's methods of the same names.

void generate(const HplMatrix& matrix, MatrixView share, RawStream stream);
void copy(MatrixView from, MatrixView to, RawStream stream);
void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count,
               RawStream stream);
void sum_magnitudes(MatrixView a, double* sums, RawStream stream);
void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip, MatrixView top,
                        RawStream stream);

}  // namespace shakedown::gpu
