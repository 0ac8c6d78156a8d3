#include "backend/gpu/linalg/linalg.hpp"

#include <algorithm>
#include <cstdlib>

#include "backend/gpu/linalg/blas.hpp"
#include "backend/gpu/linalg/generate.hpp"
#include "backend/gpu/linalg/invert.hpp"
#include "backend/gpu/linalg/matrix_kernels.hpp"
#include "backend/gpu/linalg/stepped_strip.hpp"
#include "backend/gpu/linalg/substitute.hpp"
#include "backend/gpu/linalg/tuned_fp64.hpp"
#include "backend/gpu/linalg/whole_strip.hpp"
#include "backend/gpu/stream.hpp"

namespace shakedown::gpu {
namespace {

class GpuLinalg final : public Linalg {
 public:
  GpuLinalg(GpuDevice& device, Stream& stream)
      : properties_{device.properties()},
        stream_{stream},
        blas_{stream},
        tuned_{make_tuned_fp64(device, stream)},
        whole_{device, stream},
        stepped_{device, stream} {}

  [[nodiscard]] LinalgShapes shapes() const override {
    return {.widest_panel = 2048,
            .widened_panel = 4096,
            .narrowest_panel = 256,
            .widest_strip = WholeStrip::widest,
            .strip_rows = whole_.most_rows(),
            // 8 bytes a row at 50 GB/s match what a column costs when stepped, with the GPU otherwise idle.
            // Beside an update it costs five times as much.
            .gathered_rows = 140'000,
            .staging_bytes = 64 * mebibyte,
            .ceiling_order = 16384,
            .mixed = {.updates = blas::fastest_half(properties_),
                      .widest_panel = 6144,
                      .inverted_order = inverted_order,
                      .staged_columns = 16384}};
  }

  [[nodiscard]] std::string library() const override {
    return blas_.library() + (tuned_ ? " and Shakedown's FP64 kernels" : "");
  }

  void generate(const HplMatrix& matrix, MatrixView share) override {
    gpu::generate(matrix, share, select(stream_));
  }
  void copy(MatrixView from, MatrixView to) override { gpu::copy(from, to, select(stream_)); }
  void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count) override {
    gpu::copy_rows(from, from_rows, to, to_rows, count, select(stream_));
  }
  void cycle_rows(MatrixView a, RowList rows, const Count* starts, Count cycles) override {
    gpu::cycle_rows(a, rows, starts, cycles, select(stream_));
  }
  void sum_magnitudes(MatrixView a, double* sums) override { gpu::sum_magnitudes(a, sums, select(stream_)); }

  void subtract_product(MatrixView c, MatrixView a, MatrixView b) override {
    const auto is_run = [](MatrixView vector) { return vector.order == Order::by_columns; };
    if (c.columns == 1 && is_run(c) && is_run(b) && a.order == Order::by_rows) {
      gpu::add_vector_product(c.data, -1, a, b.data, select(stream_));
    } else if (!tuned_ || !tuned_->subtract_product(c, a, b)) {
      blas_.subtract_product(c, a, b);
    }
  }

  // In two parts, so that all but the small triangles on the diagonal is matrix products.
  void solve_unit_lower(MatrixView l, MatrixView b) override {
    constexpr Count small = 64;
    if (b.empty() || (tuned_ && tuned_->solve_unit_lower(l, b))) return;
    if (b.rows <= small) {
      substitute(l, b, select(stream_));
      return;
    }
    const Range first{0, first_of_two(b.rows, small)};
    const Range second{first.end, b.rows};
    solve_unit_lower(l.block(first, first), b.rows_in(first));
    subtract_product(b.rows_in(second), l.block(second, first), b.rows_in(first));
    solve_unit_lower(l.block(second, second), b.rows_in(second));
  }

  void solve_upper(MatrixView u, double* x) override { blas_.solve_upper(u, x); }

  void factor_strip(const Strip& strip) override { whole_.factor(strip); }
  void step_strip(const Strip& piece, Count column, const Offer* offers, int ranks, Offer* mine) override {
    stepped_.step(piece, column, offers, ranks, mine);
  }
  void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip,
                          MatrixView top) override {
    gpu::collect_pivot_rows(panel, first_id, pivots, strip, top, select(stream_));
  }

  void generate_rounded(const MxpMatrix& matrix, const double* diagonal, TypedView share) override {
    gpu::generate_rounded(matrix, diagonal, view_as<float>(share), select(stream_));
  }
  void sum_generated_rows(const MxpMatrix& matrix, const double* x, double* products,
                          double* magnitudes) override {
    gpu::sum_generated_rows(matrix, x, products, magnitudes, select(stream_));
  }
  void convert(TypedView from, TypedView to, float scale) override {
    gpu::convert(view_as<float>(from), to, scale, select(stream_));
  }
  void multiply(const Product& product) override {
    const int all = properties_.multiProcessorCount;
    blas_.multiply(product, product.spare_units == 0 ? 0 : all - std::min(product.spare_units, all / 4));
  }
  void invert(TypedView a) override { gpu::invert(view_as<float>(a), select(stream_)); }
  void add_vector_product(double* y, double sign, TypedView a, const double* x) override {
    gpu::add_vector_product(y, sign, view_as<float>(a), x, select(stream_));
  }

 private:
  const Properties& properties_;
  Stream& stream_;
  Blas blas_;
  std::unique_ptr<TunedFp64> tuned_;
  WholeStrip whole_;
  SteppedStrip stepped_;
};

}  // namespace

bool forbid_fp64_emulation() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started
  const auto turn_off = [](const char* name) { return setenv(name, "0", 1) == 0; };
  return std::ranges::all_of(blas::emulation_switches, turn_off);
}

std::unique_ptr<Linalg> make_linalg(Device& device, Stream& stream) {
  return std::make_unique<GpuLinalg>(dynamic_cast<GpuDevice&>(device), stream);
}

}  // namespace shakedown::gpu
