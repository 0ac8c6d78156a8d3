#pragma once

#include "linpack/reference.hpp"

// What the solver must do on every back end.

namespace shakedown::linpack::test {

void expect_as_lapack(Backend& backend, const LinalgFactory& make_linalg, const std::vector<Trial>& trials);

void expect_residual_near_lapacks(Backend& backend, const LinalgFactory& make_linalg, Count n);

/// A NaN, a zero column and one slightly wrong entry, on the last rank of the grid.
void expect_damage_is_caught(Backend& backend, const LinalgFactory& make_linalg, int p, int q);

}  // namespace shakedown::linpack::test
