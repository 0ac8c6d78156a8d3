#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "platform/axis.hpp"
#include "platform/linalg.hpp"
#include "record/linpack_result.hpp"

namespace shakedown::linpack {

/// Both have entries that are uniform around zero, but on the diagonal.
enum class MixedMatrix : std::uint8_t {
  shifted,   ///< entries up to 0.5, with the root of N added to the diagonal
  dominant,  ///< entries up to 0.00005; on the diagonal, the sum of the magnitudes of the rest of the row
};

struct Mixed {
  MixedMatrix matrix = MixedMatrix::shifted;
};

/// What the user asked for: it fixes the matrix and who holds which part, and nothing of the algorithm.
struct Problem {
  Count n = 0;
  Count nb = 0;
  int p = 1;
  int q = 1;
  std::optional<Mixed> mixed;  ///< none for FP64
};

/// How the solver goes about it. The same on every rank.
struct Tuning {
  LinalgShapes shapes;
  /// The share of the remaining columns whose update hides the row exchange of the others.
  double split = 0;
  /// Panels narrow to this fraction of a rank's remaining rows or columns.
  Count remaining_per_width = 12;
  /// In mixed precision on a grid, the compute units that the start of an update leaves to messages.
  int spare_units = 16;
};

/// A grid of one row fetches no rows from other ranks, so it has nothing to hide behind a split. The rest of
/// the update hides the next panel, which takes far longer with pivoting. A grid of one column sends no
/// panels, and its long rows need the larger share.
constexpr double default_split(const Problem& problem) {
  if (problem.p == 1) return 0;
  return problem.mixed || problem.q == 1 ? 0.3 : 0.12;
}

/// Matrix products work in tiles, so updates are cut into whole ones.
inline constexpr Count tile_columns = 128;

/// The columns that one step factors, and the grid column that does it.
struct Step {
  Range columns;
  int owner = 0;
};

/// Columns or rows of a panel that are next to each other on one rank.
struct Segment {
  Range indices;
  int owner = 0;
};

std::vector<Segment> segments(const Axis& axis, Range indices);

/// Every size that follows from a problem and its tuning. The same on every rank.
class Schedule {
 public:
  Schedule(const Problem& problem, const Tuning& tuning);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  [[nodiscard]] Axis row_axis(int grid_row) const { return {block_, problem_.p, grid_row}; }
  [[nodiscard]] Axis column_axis(int grid_column) const { return {block_, problem_.q, grid_column}; }

  /// A smaller problem, of at least this order, whose panels are as wide as this one's last ones.
  [[nodiscard]] Schedule ending(Count least_order) const;

  [[nodiscard]] std::vector<Step> steps() const;
  /// The largest `need` of any panel.
  [[nodiscard]] Count most_for_a_panel(const std::function<Count(Range columns)>& need) const;
  /// Panels widen while the shrinking matrix leaves room for that, and narrow towards the end.
  [[nodiscard]] Count width_at(Count first) const;
  [[nodiscard]] Count widest() const { return widest_; }
  /// Of what the update multiplies.
  [[nodiscard]] DataType factor_type() const;
  /// The stride of the panel that starts at `first`: room for the rows of any rank. It never grows.
  [[nodiscard]] Count panel_stride(Count first) const;
  /// Whether the ranks of a grid column each eliminate all rows of a panel with this stride.
  [[nodiscard]] bool has_whole_strips(Count stride) const;
  /// How many columns of a row exchange go in one portion.
  [[nodiscard]] Count staged_columns() const;

 private:
  [[nodiscard]] Count affordable_width(Count remaining) const;
  [[nodiscard]] Count widened(Count width, Count remaining) const;

  Problem problem_;
  Tuning tuning_;
  Count whole_order_;  ///< of the problem whose memory limits the panels; an ending keeps it
  Count block_;
  Count widest_;
};

/// A stride for `size` values: aligned to 128 bytes, and no multiple of 2 KiB, where a CPU's cache sets
/// clash.
constexpr Count padded(Count size, DataType type = DataType::float64) {
  const Count line = 128 / size_of(type);
  const Count aligned = round_up(size, line);
  return aligned % (16 * line) == 0 ? aligned + line : aligned;
}

using record::linpack_operations;

}  // namespace shakedown::linpack
