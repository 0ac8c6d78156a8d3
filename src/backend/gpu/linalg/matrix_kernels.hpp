#pragma once

#include "backend/gpu/vendor.hpp"
#include "platform/linalg.hpp"

namespace shakedown::gpu {

// Linalg's methods of the same names.

void copy(MatrixView from, MatrixView to, RawStream stream);
void convert(View<float*> from, TypedView to, float scale, RawStream stream);
void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count,
               RawStream stream);
void cycle_rows(MatrixView a, RowList rows, const Count* starts, Count cycles, RawStream stream);
void sum_magnitudes(MatrixView a, double* sums, RawStream stream);
void add_vector_product(double* y, double sign, View<float*> a, const double* x, RawStream stream);
void add_vector_product(double* y, double sign, MatrixView a, const double* x, RawStream stream);
void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip, MatrixView top,
                        RawStream stream);

}  // namespace shakedown::gpu
