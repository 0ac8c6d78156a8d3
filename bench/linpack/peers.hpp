#pragma once

#include "benchmarks/linpack/grid.hpp"

// What the solver is measured against, on Linpack's random data, in operations a second.

namespace shakedown::linpack::bench {

/// The vendor's GEMM of 32768 x 32768 in its fastest form, held for `seconds`. FP64 has a depth of 2048.
/// Narrower factors have 4096, and are added to FP32.
double sustained_gemm_rate(const Engine& engine, DataType factors, double seconds);

/// The same DGEMM as the solver does it, which may be by a kernel of ours.
double solver_dgemm_rate(const Engine& engine, double seconds);

/// The vendor's getrf, credited with a whole solve's operations though it does no back-solve.
double vendor_lu_rate(const Engine& engine, Count n);

/// Its solver that factors in FP16 and refines, on a matrix with the root of N on its diagonal. NaN if it has
/// none.
double vendor_mixed_rate(const Engine& engine, Count n);

}  // namespace shakedown::linpack::bench
