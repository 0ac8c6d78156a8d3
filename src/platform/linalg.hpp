#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "platform/device.hpp"
#include "platform/hpl_matrix.hpp"
#include "platform/matrix_view.hpp"
#include "platform/mxp_matrix.hpp"

namespace shakedown {

/// A few columns of a panel, ready for Gaussian elimination with partial pivoting.
///
/// Rows never move. A row chosen as pivot k retires: its entries from column k on go to row k of `upper`,
/// and are unspecified in the strip from then on. Live rows end up holding their multipliers.
struct Strip {
  double* values = nullptr;  ///< `rows` x `width`, by columns with no gaps
  Count rows = 0;
  Count width = 0;
  Count first_id = 0;            ///< row r has the id first_id + r
  std::uint8_t* live = nullptr;  ///< by id: 1 while the row may be chosen
  Count* pivots = nullptr;       ///< out: the id chosen for each column
  MatrixView upper;              ///< out: by rows; what lies below the diagonal is left alone
};

/// One rank's best pivot for a column.
struct Offer {
  static constexpr Count widest = 16;  ///< of a stepped strip, whose every column is a pass over it in memory

  Count id;               ///< -1 if the rank has no live row
  double values[widest];  // NOLINT(*-avoid-c-arrays): kernels index it. From that column on.
};

/// Where a recursion cuts what is larger than a `leaf`. A power of two of leaves fills whole tiles of a
/// product, which an even half seldom does.
constexpr Count first_of_two(Count size, Count leaf) {
  return leaf * static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>((size - 1) / leaf)));
}

/// Row numbers in device memory; null stands for 0, 1, 2, ...
using RowList = const Count*;

/// c = alpha * a * b + beta * c, summed in FP32. `c` is by rows, and is FP32 or of the factors' type. Matrix
/// units may read FP32 factors as TF32.
struct Product {
  TypedView c;
  TypedView a;
  TypedView b;
  float alpha = 1;
  float beta = 0;
  /// A product of 16-bit factors may hold every compute unit until it ends. It leaves this many to others.
  int spare_units = 0;
};

/// As LinalgShapes, for mixed precision.
struct MixedShapes {
  DataType updates = DataType::float32;  ///< of the factors of the large products
  Count widest_panel = 0;
  Count inverted_order = 0;  ///< the largest that invert takes
  Count staged_columns = 0;  ///< an update goes in portions of so many columns
};

/// The shapes at which a back end's kernels run well.
struct LinalgShapes {
  Count widest_panel = 0;
  Count widened_panel = 0;  ///< later panels may grow to this, in the memory that the first one needs
  Count narrowest_panel = 0;
  Count widest_strip = 0;
  Count strip_rows = 0;     ///< the most rows that factor_strip takes
  Count gathered_rows = 0;  ///< receiving up to so many rows of a strip beats a message for each column
  Count staging_bytes = 0;  ///< rows are exchanged in portions of this size
  Count ceiling_order = 0;  ///< a product with a square of this order runs at the device's full rate
  /// Whether panels and row exchanges run beside the update, or in turn with it.
  bool overlaps = true;
  Count gathered_columns = 64;  ///< so many columns of whole strips go in one message
  MixedShapes mixed;
};

/// LU's kernels, on one stream. Every call only enqueues, and does nothing for an empty result.
class Linalg {
 public:
  virtual ~Linalg() = default;
  [[nodiscard]] virtual LinalgShapes shapes() const = 0;
  /// The library behind the matrix product, with its version.
  [[nodiscard]] virtual std::string library() const = 0;

  /// `share` is by rows.
  virtual void generate(const HplMatrix& matrix, MatrixView share) = 0;
  /// Any orders; tuned for rows to columns.
  virtual void copy(MatrixView from, MatrixView to) = 0;
  /// to[to_rows[i], :] = from[from_rows[i], :] for i < count. No row is both read and written.
  virtual void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count) = 0;
  /// Cycle i is the rows listed from rows[starts[i]] up to rows[starts[i + 1]]. Each of them takes the values
  /// of the next, and the last those of the first. No row is listed twice.
  virtual void cycle_rows(MatrixView a, RowList rows, const Count* starts, Count cycles) = 0;
  /// sums[i] = |a[i, 0]| + |a[i, 1]| + ...; `a` is by rows.
  virtual void sum_magnitudes(MatrixView a, double* sums) = 0;

  /// c -= a * b, in any orders.
  virtual void subtract_product(MatrixView c, MatrixView a, MatrixView b) = 0;
  /// b = inv(l) * b by substitution. Both are by rows; `l` is read below its diagonal, which counts as ones.
  virtual void solve_unit_lower(MatrixView l, MatrixView b) = 0;
  /// x = inv(u) * x. `u` is by rows, and read from its diagonal up.
  virtual void solve_upper(MatrixView u, double* x) = 0;

  /// Eliminates a strip of which this rank holds every row.
  virtual void factor_strip(const Strip& strip) = 0;
  /// Step `column`, from 0 to the width, of eliminating a strip whose pieces are on different ranks. It
  /// eliminates column - 1 with the best of `offers`, and makes this rank's offer for `column`, which
  /// may replace one of them.
  virtual void step_strip(const Strip& piece, Count column, const Offer* offers, int ranks, Offer* mine) = 0;
  /// Completes row k of `top` for each k in `strip`, whose `upper` lies on top's diagonal: from the row
  /// pivots[k] - first_id of `panel`, or, if that is another rank's, as all zeros, to be summed with theirs.
  virtual void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip,
                                  MatrixView top) = 0;

  // Mixed precision. A matrix is FP32 by rows, unless more is said.

  /// `diagonal` replaces the random one, and has all n values.
  virtual void generate_rounded(const MxpMatrix& matrix, const double* diagonal, TypedView share) = 0;
  /// MxpMatrix::sum_row, for each of this rank's rows.
  virtual void sum_generated_rows(const MxpMatrix& matrix, const double* x, double* products,
                                  double* magnitudes) = 0;
  /// to = scale * from. `to` is in any order, and is FP32 or of MixedShapes::updates.
  virtual void convert(TypedView from, TypedView to, float scale) = 0;
  virtual void multiply(const Product& product) = 0;
  /// a = inv(a), without pivoting.
  virtual void invert(TypedView a) = 0;
  /// y += sign * a * x, in FP64.
  virtual void add_vector_product(double* y, double sign, TypedView a, const double* x) = 0;
};

/// Apart from Backend, so that a program without Linpack links no BLAS.
using LinalgFactory = std::function<std::unique_ptr<Linalg>(Device&, Stream&)>;

}  // namespace shakedown
