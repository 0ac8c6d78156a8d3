#pragma once

#include <span>
#include <vector>

#include "platform/axis.hpp"

namespace shakedown::linpack {

/// Displaced rows that go to, or come from, one other grid row.
struct Crossing {
  int peer = 0;
  Count rows = 0;
};

/// How one rank's rows move for one panel. Row numbers are local, counted from the panel's first row.
///
/// The pivot rows go to the top, in order. The top rows that they displace fill the holes that they leave.
/// Any filling gives the same factors, so a displaced row stays on its rank while that rank has a hole.
struct RowPlan {
  /// All grid rows' pivot rows, lined up: those of grid row r are at [line_up[r], line_up[r + 1]).
  std::vector<Count> line_up;
  std::vector<Count> pivot_numbers;  ///< for each place in the line-up, which pivot it is
  std::vector<Count> my_pivot_rows;

  std::vector<Count> displaced;  ///< these move to `holes` on this rank
  std::vector<Count> holes;
  /// A rank either has displaced rows left over, which leave, or holes left over, which arrivals fill.
  bool leaving = false;
  std::vector<Count> crossing_rows;
  std::vector<Crossing> crossings;

  std::vector<Count> my_top_numbers;  ///< for each of this rank's top rows, which pivot lands in it
};

/// `pivots` are ids as in Strip: grid row * `stride` + row number. `columns` is the panel and `n` the order.
/// Throws if they are not distinct rows of the panel, which only damaged data can cause.
RowPlan plan_rows(std::span<const Count> pivots, Count stride, const Axis& rows, Range columns, Count n);

/// The same moves on a grid of one row, where no row leaves, so that each is read and written only once.
struct RowCycles {
  std::vector<Count> rows;  ///< as for Linalg::cycle_rows
  std::vector<Count> starts{0};
};

/// `pivots` are those that `plan` was made from.
RowCycles plan_cycles(std::span<const Count> pivots, const RowPlan& plan);

}  // namespace shakedown::linpack
