#include "backend/cpu/linalg/linalg.hpp"

#include <algorithm>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "backend/cpu/device.hpp"
#include "backend/cpu/linalg/blas.hpp"
#include "backend/cpu/linalg/cores.hpp"
#include "backend/cpu/linalg/mixed.hpp"
#include "backend/cpu/linalg/strip.hpp"
#include "base/format.hpp"
#include "base/host.hpp"

namespace shakedown::cpu {
namespace {

/// What moving one value to or from memory costs, in the operations of a matrix product.
constexpr Count memory_cost = 32;

template <class Matrix, class T>
void generate_now(const Matrix& matrix, View<T*> share, Range rows, Range columns) {
  std::vector<std::uint64_t> states(columns.size());
  for (Count i = 0; i < columns.size(); ++i) states[i] = matrix.column_state(columns.begin + i);
  for (Count row = rows.begin; row < rows.end; ++row) {
    const Leap leap = matrix.row_leap(row);
    std::ranges::transform(states, share.at(row, columns.begin),
                           [=](auto state) { return static_cast<T>(matrix.entry(leap, state)); });
  }
}

void copy_rows_now(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Range entries) {
  const auto row = [](RowList list, Count index) { return list == nullptr ? index : list[index]; };
  if (from.order == Order::by_rows && to.order == Order::by_rows) {
    for (Count i = entries.begin; i < entries.end; ++i) {
      std::copy_n(from.at(row(from_rows, i), 0), from.columns, to.at(row(to_rows, i), 0));
    }
    return;
  }
  if (from_rows == nullptr && to_rows == nullptr && from.order != to.order) {
    return cblas_domatcopy(layout_of(from), CblasTrans, dimension(entries.size()), dimension(from.columns), 1,
                           from.at(entries.begin, 0), dimension(from.stride), to.at(entries.begin, 0),
                           dimension(to.stride));
  }
  constexpr Count band = 32;  // rows; their cache lines stay in the first level from one column to the next
  for (Count first = entries.begin; first < entries.end; first += band) {
    for (Count column = 0; column < from.columns; ++column) {
      for (Count i = first; i < std::min(first + band, entries.end); ++i) {
        *to.at(row(to_rows, i), column) = *from.at(row(from_rows, i), column);
      }
    }
  }
}

void subtract_product_now(MatrixView c, MatrixView a, MatrixView b) {
  if (c.columns == 1) {
    const auto step = [](MatrixView vector) {
      return vector.order == Order::by_rows ? dimension(vector.stride) : 1;
    };
    cblas_dgemv(layout_of(a), CblasNoTrans, dimension(a.rows), dimension(a.columns), -1, a.data,
                dimension(a.stride), b.data, step(b), 1, c.data, step(c));
    return;
  }
  const auto form = [&](MatrixView factor) { return factor.order == c.order ? CblasNoTrans : CblasTrans; };
  cblas_dgemm(layout_of(c), form(a), form(b), dimension(c.rows), dimension(c.columns), dimension(a.columns),
              -1, a.data, dimension(a.stride), b.data, dimension(b.stride), 1, c.data, dimension(c.stride));
}

/// By halves, since OpenBLAS tunes its products far better than its substitution.
void solve_unit_lower_now(MatrixView l, MatrixView b) {
  constexpr Count most_rows_substituted = 16;
  if (b.rows <= most_rows_substituted) {
    return cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, dimension(b.rows),
                       dimension(b.columns), 1, l.data, dimension(l.stride), b.data, dimension(b.stride));
  }
  const Range upper{0, round_up(b.rows / 2, 8)};
  const Range lower{upper.end, b.rows};
  solve_unit_lower_now(l.block(upper, upper), b.rows_in(upper));
  subtract_product_now(b.rows_in(lower), l.block(lower, upper), b.rows_in(upper));
  solve_unit_lower_now(l.block(lower, lower), b.rows_in(lower));
}

/// Scripts for HPL lower a rank's threads with the variables that OpenBLAS reads; like it, skip a bad one.
int allowed_threads(int cores) {
  for (const char* name : {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"}) {
    int wanted = 0;
    std::istringstream{environment(name).value_or("")} >> wanted;
    if (wanted > 0) return std::min(wanted, cores);
  }
  return cores;
}

class CpuLinalg final : public Linalg {
 public:
  CpuLinalg(Stream& stream, Cores cores) : stream_{stream}, cores_{cores} {}

  [[nodiscard]] LinalgShapes shapes() const override {
    return {.widest_panel = 256,
            .narrowest_panel = 64,
            .widest_strip = 8,
            .strip_rows = std::numeric_limits<Count>::max(),
            .gathered_rows = 32768,
            .staging_bytes = cores_.count() * 256 * kibibyte,
            .ceiling_order = 2048,
            // Two streams would each start a thread for every core.
            .overlaps = cores_.count() == 1,
            .mixed = {.widest_panel = 384, .inverted_order = 32, .staged_columns = 4096}};
  }

  [[nodiscard]] std::string library() const override {
    return text("{}, {} thread(s) a product", openblas_get_config(), cores_.count());
  }

  void generate(const HplMatrix& matrix, MatrixView share) override {
    enqueue(share.rows, share.columns, memory_cost,
            [=](Range rows, Range columns) { generate_now(matrix, share, rows, columns); });
  }

  void copy(MatrixView from, MatrixView to) override { copy_rows(from, nullptr, to, nullptr, from.rows); }

  void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count) override {
    if (from.columns == 0) return;
    enqueue(count, 2 * memory_cost * from.columns,
            [=](Range entries) { copy_rows_now(from, from_rows, to, to_rows, entries); });
  }

  void cycle_rows(MatrixView a, RowList rows, const Count* starts, Count cycles) override {
    if (a.columns == 0) return;
    enqueue(cycles, 4 * memory_cost * a.columns, [=](Range mine) {
      const blasint step = dimension(a.order == Order::by_rows ? 1 : a.stride);
      for (Count cycle = mine.begin; cycle < mine.end; ++cycle) {
        for (Count i = starts[cycle] + 1; i < starts[cycle + 1]; ++i)
          cblas_dswap(dimension(a.columns), a.at(rows[i - 1], 0), step, a.at(rows[i], 0), step);
      }
    });
  }

  void sum_magnitudes(MatrixView a, double* sums) override {
    enqueue(a.rows, memory_cost * a.columns, [=](Range rows) {
      for (Count row = rows.begin; row < rows.end; ++row)
        sums[row] = cblas_dasum(dimension(a.columns), a.at(row, 0), 1);
    });
  }

  void subtract_product(MatrixView c, MatrixView a, MatrixView b) override {
    if (a.columns == 0) return;
    enqueue(c.rows, c.columns, (c.columns == 1 ? memory_cost : 2) * a.columns,
            [=](Range rows, Range columns) {
              subtract_product_now(c.block(rows, columns), a.rows_in(rows), b.columns_in(columns));
            });
  }

  void solve_unit_lower(MatrixView l, MatrixView b) override {
    enqueue(b.columns, b.rows * b.rows,
            [=](Range columns) { solve_unit_lower_now(l, b.columns_in(columns)); });
  }

  void solve_upper(MatrixView u, double* x) override {
    stream_.call([=] {
      cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, dimension(u.rows), u.data,
                  dimension(u.stride), x, 1);
    });
  }

  void factor_strip(const Strip& strip) override {
    if (strip.width > Offer::widest) throw std::length_error{"a strip is too wide"};
    stream_.call([=] { cpu::factor_strip(strip); });
  }

  void step_strip(const Strip& piece, Count column, const Offer* offers, int ranks, Offer* mine) override {
    stream_.call([=] { cpu::step_strip(piece, column, offers, ranks, mine); });
  }

  void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip,
                          MatrixView top) override {
    stream_.call([=] { cpu::collect_pivot_rows(panel, first_id, pivots, strip, top); });
  }

  void generate_rounded(const MxpMatrix& matrix, const double* diagonal, TypedView share) override {
    enqueue(share.rows, share.columns, memory_cost, [=](Range rows, Range columns) {
      const auto values = view_as<float>(share);
      generate_now(matrix, values, rows, columns);
      for (Count column = columns.begin; column < columns.end; ++column) {
        const Count row = matrix.diagonal_row(column);
        if (rows.holds(row)) *values.at(row, column) = static_cast<float>(diagonal[matrix.rows.global(row)]);
      }
    });
  }

  void sum_generated_rows(const MxpMatrix& matrix, const double* x, double* products,
                          double* magnitudes) override {
    enqueue(matrix.rows.local(matrix.n), memory_cost * matrix.columns.local(matrix.n), [=](Range rows) {
      for (Count row = rows.begin; row < rows.end; ++row) {
        const MxpMatrix::RowSums sums = matrix.sum_row(row, x);
        products[row] = sums.product;
        magnitudes[row] = sums.magnitudes;
      }
    });
  }

  void convert(TypedView from, TypedView to, float scale) override {
    enqueue(from.rows, from.columns, memory_cost, [=](Range rows, Range columns) {
      cpu::convert(view_as<float>(from.block(rows, columns)), view_as<float>(to.block(rows, columns)), scale);
    });
  }

  void multiply(const Product& product) override {
    enqueue(product.c.rows, product.c.columns, product.a.columns, [=](Range rows, Range columns) {
      cpu::multiply({product.c.block(rows, columns), product.a.rows_in(rows), product.b.columns_in(columns),
                     product.alpha, product.beta});
    });
  }

  void invert(TypedView a) override {
    stream_.call([=] { cpu::invert(view_as<float>(a)); });
  }

  void add_vector_product(double* y, double sign, TypedView a, const double* x) override {
    enqueue(a.rows, memory_cost * a.columns, [=](Range rows) {
      cpu::add_vector_product(y + rows.begin, sign, view_as<float>(a.rows_in(rows)), x);
    });
  }

 private:
  void enqueue(Count rows, Count columns, Count cost, Cores::Body body) {
    if (rows == 0 || columns == 0) return;
    stream_.call([=, cores = cores_, tile = std::move(body)] { cores.share(rows, columns, cost, tile); });
  }

  void enqueue(Count size, Count cost, std::function<void(Range)> body) {
    enqueue(size, 1, cost, [items = std::move(body)](Range rows, Range) { items(rows); });
  }

  Stream& stream_;
  Cores cores_;
};

}  // namespace

std::unique_ptr<Linalg> make_linalg(Device& device, Stream& stream) {
  // Setting it is not thread-safe, and ranks may be threads.
  [[maybe_unused]] static const bool single_threaded = (openblas_set_num_threads(1), true);
  return std::make_unique<CpuLinalg>(stream,
                                     Cores{allowed_threads(dynamic_cast<CpuDevice&>(device).cores())});
}

}  // namespace shakedown::cpu
