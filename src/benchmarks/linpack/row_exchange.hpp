#pragma once

#include "benchmarks/linpack/row_plan.hpp"
#include "benchmarks/linpack/workspace.hpp"

namespace shakedown::linpack {

/// Carries out one panel's RowPlan. All ranks of a grid column make the same calls.
/// Views start at the panel's first row. One RowExchange exists at a time.
class RowExchange {
 public:
  /// Waits for the lane, since message sizes depend on the pivots: the one time in a step that the host
  /// waits. All else only enqueues.
  RowExchange(const Panel& panel, const Workspace& work, const Grid& grid, const Lane& lane);

  /// Whether all ranks of the grid column had the same pivots.
  [[nodiscard]] bool pivots_agree() const { return pivots_agree_; }
  /// Moves the displaced rows of `rows` into the holes; the pivot rows are lost.
  void displace(MatrixView rows);
  /// The same, but the pivot rows of all ranks end up in `pivot_rows`, in order. On a grid of one row,
  /// that must be the top of `rows`.
  void exchange(MatrixView rows, MatrixView pivot_rows);
  /// Copies those of `pivot_rows` whose place is on this rank to the top of `rows`.
  void put_on_top(MatrixView pivot_rows, MatrixView rows, const Lane& lane) const;

 private:
  /// A list of the plan, on the device.
  struct List {
    RowList rows = nullptr;
    Count size = 0;
  };

  void move(MatrixView rows, const MatrixView* pivot_rows);
  void move_portion(MatrixView rows, bool with_pivot_rows);
  void transfer(MatrixView lined_up, MatrixView crossing);
  [[nodiscard]] MatrixView staged(Count first_row, Count rows, Count columns) const;

  const Workspace& work_;
  Comm* comm_;
  Stream& stream_;
  Linalg& linalg_;
  bool pivots_agree_ = true;
  RowPlan plan_;
  List pivot_numbers_;
  List my_pivot_rows_;
  List displaced_;
  List holes_;
  List crossing_rows_;
  List my_top_numbers_;
  List cycled_;
  List cycle_starts_;
};

}  // namespace shakedown::linpack
