#include "backend/cpu/linalg/linalg.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "backend/cpu/device.hpp"
#include "backend/cpu/linalg/blas.hpp"
#include "backend/cpu/linalg/strip.hpp"

namespace shakedown::cpu {
namespace {

void generate_now(const HplMatrix& matrix, MatrixView share) {
  std::vector<std::uint64_t> states(share.columns);
  for (Count column = 0; column < share.columns; ++column) states[column] = matrix.column_state(column);
  for (Count row = 0; row < share.rows; ++row) {
    const Leap leap = matrix.row_leap(row);
    std::ranges::transform(states, share.at(row, 0),
                           [=](auto state) { return HplMatrix::entry(leap, state); });
  }
}

void copy_rows_now(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count) {
  const auto row = [](RowList list, Count index) { return list == nullptr ? index : list[index]; };
  if (from.order == Order::by_rows && to.order == Order::by_rows) {
    for (Count i = 0; i < count; ++i) {
      std::copy_n(from.at(row(from_rows, i), 0), from.columns, to.at(row(to_rows, i), 0));
    }
    return;
  }
  constexpr Count band = 32;  // rows; their cache lines stay in the first level from one column to the next
  for (Count first = 0; first < count; first += band) {
    for (Count column = 0; column < from.columns; ++column) {
      for (Count i = first; i < std::min(first + band, count); ++i) {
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

class CpuLinalg final : public Linalg {
 public:
  explicit CpuLinalg(Stream& stream) : stream_{stream} {}

  [[nodiscard]] LinalgShapes shapes() const override {
    return {.widest_panel = 256,
            .narrowest_panel = 64,
            .widest_strip = 8,
            .strip_values = std::numeric_limits<Count>::max(),
            .gathered_rows = 32768,
            .staging_bytes = 256 * kibibyte,
            .ceiling_order = 2048};
  }

  [[nodiscard]] std::string library() const override { return openblas_get_config(); }

  void generate(const HplMatrix& matrix, MatrixView share) override {
    stream_.call([=] { generate_now(matrix, share); });
  }

  void copy(MatrixView from, MatrixView to) override { copy_rows(from, nullptr, to, nullptr, from.rows); }

  void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count) override {
    if (count == 0 || from.columns == 0) return;
    stream_.call([=] { copy_rows_now(from, from_rows, to, to_rows, count); });
  }

  void sum_magnitudes(MatrixView a, double* sums) override {
    stream_.call([=] {
      for (Count row = 0; row < a.rows; ++row) sums[row] = cblas_dasum(dimension(a.columns), a.at(row, 0), 1);
    });
  }

  void subtract_product(MatrixView c, MatrixView a, MatrixView b) override {
    if (!c.empty() && !a.empty()) stream_.call([=] { subtract_product_now(c, a, b); });
  }

  void solve_unit_lower(MatrixView l, MatrixView b) override {
    if (b.empty()) return;
    stream_.call([=] {
      cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, dimension(b.rows),
                  dimension(b.columns), 1, l.data, dimension(l.stride), b.data, dimension(b.stride));
    });
  }

  void solve_upper(MatrixView u, double* x) override {
    stream_.call([=] {
      cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, dimension(u.rows), u.data,
                  dimension(u.stride), x, 1);
    });
  }

  void factor_strip(const Strip& strip) override {
    stream_.call([=] { cpu::factor_strip(strip); });
  }

  void step_strip(const Strip& piece, Count column, const Offer* offers, int ranks, Offer* mine) override {
    stream_.call([=] { cpu::step_strip(piece, column, offers, ranks, mine); });
  }

  void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip,
                          MatrixView top) override {
    stream_.call([=] { cpu::collect_pivot_rows(panel, first_id, pivots, strip, top); });
  }

 private:
  Stream& stream_;
};

}  // namespace

std::unique_ptr<Linalg> make_linalg(Device& device, Stream& stream) {
  openblas_set_num_threads(dynamic_cast<CpuDevice&>(device).cores());
  return std::make_unique<CpuLinalg>(stream);
}

}  // namespace shakedown::cpu
