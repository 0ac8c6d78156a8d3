// Hopper's own FP64 kernels against the host's BLAS. The values are small integers, so every bit must agree.

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "backend/cpu/linalg/blas.hpp"
#include "backend/gpu/backend.hpp"
#include "backend/gpu/linalg/hopper/gemm.hpp"
#include "backend/gpu/linalg/hopper/trsm.hpp"
#include "backend/gpu/linalg/tuned_fp64.hpp"
#include "backend/gpu/stream.hpp"
#include "linpack/mirror.hpp"
#include "support/skip.hpp"

namespace shakedown::linpack::test {
namespace {

using cpu::dimension;

/// A matrix inside a larger one, of which a kernel must neither use nor change the rest.
struct Framed {
  static constexpr Count margin = 2;

  Framed(Count rows, Count columns, Order order, std::mt19937& random) {
    const bool by_rows = order == Order::by_rows;
    const Count stride = round_up(by_rows ? columns : rows, 2) + 2 * margin;
    values.resize(((by_rows ? rows : columns) + 2 * margin) * stride);
    for (double& value : values) value = static_cast<double>(random() % 17) - 8;
    frame = {nullptr, rows, columns, stride, order};
  }

  [[nodiscard]] MatrixView in(double* copy) const {
    MatrixView view = frame;
    view.data = copy + margin * frame.stride + margin;
    return view;
  }
  [[nodiscard]] MatrixView view() { return in(values.data()); }
  [[nodiscard]] blasint stride() const { return dimension(frame.stride); }

  std::vector<double> values;
  MatrixView frame;
};

/// All values of `c`, with its frame, after c -= a b.
std::vector<double> less_product(Framed c, Framed& a, Framed& b) {
  const auto form = [&](const Framed& factor) {
    return factor.frame.order == c.frame.order ? CblasNoTrans : CblasTrans;
  };
  cblas_dgemm(c.frame.order == Order::by_rows ? CblasRowMajor : CblasColMajor, form(a), form(b),
              dimension(c.frame.rows), dimension(c.frame.columns), dimension(a.frame.columns), -1,
              a.view().data, a.stride(), b.view().data, b.stride(), 1, c.view().data, c.stride());
  return c.values;
}

class GpuHopper : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    device_ = backend_->open({});
    if (device().properties().major != 9) GTEST_SKIP() << "the GPU is no Hopper";
    stream_ = device_->make_stream(Priority::urgent);
    tuned_ = gpu::make_tuned_fp64(device(), *stream_);
    ASSERT_NE(tuned_, nullptr) << "the build has no code for sm_90a";
  }

  gpu::GpuDevice& device() { return dynamic_cast<gpu::GpuDevice&>(*device_); }
  Count between(Count least, Count most) { return std::uniform_int_distribution{least, most}(random_); }

  std::unique_ptr<Backend> backend_ = gpu::make_backend({});
  std::unique_ptr<Device> device_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<gpu::TunedFp64> tuned_;
  std::mt19937 random_{18};
};

TEST_F(GpuHopper, MultipliesExactlyInAnyShape) {
  const gpu::hopper::Gemm gemm{device().properties()};
  // The least; one cluster's tiles; several bands and waves, in a shallow and in a deep product.
  std::vector<std::array<Count, 3>> shapes{{1, 2, 1}, {256, 192, 80}, {2200, 1730, 130}, {1300, 200, 4100}};
  while (shapes.size() < 24) shapes.push_back({between(1, 600), 2 * between(1, 300), between(1, 200)});
  for (const auto [rows, columns, depth] : shapes) {
    for (const Order order : {Order::by_columns, Order::by_rows}) {
      Framed c{rows, columns, Order::by_rows, random_};
      Framed a{rows, depth, order, random_};
      Framed b{depth, columns, Order::by_rows, random_};
      const std::vector<double> expected = less_product(c, a, b);

      Mirror sums{*device_, *stream_, c.values};
      const Mirror left{*device_, *stream_, a.values};
      const Mirror right{*device_, *stream_, b.values};
      gemm.subtract_product(c.in(sums.data()), a.in(left.data()), b.in(right.data()), gpu::select(*stream_));
      sums.fetch();
      ASSERT_TRUE(c.values == expected)
          << rows << " x " << columns << " x " << depth << ", a by rows: " << (order == Order::by_rows);
    }
  }
}

TEST_F(GpuHopper, SolvesExactlyInAnyShape) {
  const gpu::hopper::Trsm trsm;
  std::vector<std::array<Count, 2>> shapes{{1, 1}, {64, 64}, {512, 130}, {65, 30001}};
  while (shapes.size() < 24) shapes.push_back({between(1, 300), between(1, 200)});
  for (const auto [rows, columns] : shapes) {
    Framed l{rows, rows, Order::by_rows, random_};
    for (Count row = 0; row < rows; ++row) std::fill_n(l.view().at(row, row), rows - row, NAN);
    const Framed x{rows, columns, Order::by_rows, random_};
    Framed b = x;
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, dimension(rows),
                dimension(columns), 1, l.view().data, l.stride(), b.view().data, b.stride());

    const Mirror triangle{*device_, *stream_, l.values};
    Mirror solved{*device_, *stream_, b.values};
    trsm.solve_unit_lower(l.in(triangle.data()), b.in(solved.data()), gpu::select(*stream_));
    solved.fetch();
    ASSERT_TRUE(b.values == x.values) << rows << " x " << columns;
  }
}

TEST_F(GpuHopper, TakesAnUpdateInEitherOrder) {
  constexpr Count rows = 4608;
  constexpr Count columns = 3840;
  constexpr Count depth = 256;
  for (const Order order : {Order::by_rows, Order::by_columns}) {
    Framed c{rows, columns, order, random_};
    Framed a{rows, depth, Order::by_columns, random_};
    Framed b{depth, columns, Order::by_rows, random_};
    const std::vector<double> expected = less_product(c, a, b);

    Mirror sums{*device_, *stream_, c.values};
    const Mirror left{*device_, *stream_, a.values};
    const Mirror right{*device_, *stream_, b.values};
    ASSERT_TRUE(tuned_->subtract_product(c.in(sums.data()), a.in(left.data()), b.in(right.data())));
    sums.fetch();
    EXPECT_TRUE(c.values == expected) << "c by rows: " << (order == Order::by_rows);
  }
}

TEST_F(GpuHopper, LeavesWhatItCannotAddress) {
  constexpr Count order = 6144;
  constexpr Count depth = 512;
  const Buffer<double> values{*device_, 2};  // never read
  const MatrixView c{values.data(), order, order, order};
  const MatrixView b = c.rows_in({0, depth});
  const MatrixView a = b.transposed();
  const MatrixView l = c.block({0, depth}, {0, depth});
  const gpu::hopper::Gemm gemm{device().properties()};
  ASSERT_TRUE(gemm.suits(c, a, b));
  ASSERT_TRUE(gpu::hopper::Trsm::suits(l));

  EXPECT_FALSE(gemm.suits(c, a, {b.data, depth, order, depth, Order::by_columns}));
  EXPECT_FALSE(gemm.suits(c.columns_in({0, order - 1}), a, b.columns_in({0, order - 1})));
  for (const auto& [offset, padding] : {std::pair{1, 0}, {0, 1}}) {
    const auto odd = [&](MatrixView view) {
      view.data += offset;
      view.stride += padding;
      return view;
    };
    EXPECT_FALSE(tuned_->subtract_product(odd(c), a, b));
    EXPECT_FALSE(tuned_->subtract_product(c, odd(a), b));
    EXPECT_FALSE(tuned_->subtract_product(c, a, odd(b)));
    EXPECT_FALSE(tuned_->solve_unit_lower(odd(l), b));
  }
}

}  // namespace
}  // namespace shakedown::linpack::test
