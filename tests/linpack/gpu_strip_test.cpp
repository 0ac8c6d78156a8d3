// The GPU's strip kernels against plain Gaussian elimination, at heights that no quick solve reaches.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "backend/cpu/linalg/blas.hpp"
#include "backend/gpu/backend.hpp"
#include "backend/gpu/linalg/linalg.hpp"
#include "benchmarks/linpack/grid.hpp"
#include "linpack/mirror.hpp"
#include "support/skip.hpp"

namespace shakedown::linpack::test {
namespace {

struct Shape {
  Count rows;
  Count width;
  int pieces;
  bool runs_out = false;  ///< no more rows are live than there are columns
};

/// A strip's arrays on the host.
struct HostStrip {
  explicit HostStrip(const Shape& shape)
      : values(shape.rows * shape.width * shape.pieces),
        live(shape.rows * shape.pieces),
        pivots(shape.width),
        upper(shape.width * shape.width) {
    std::mt19937_64 random{static_cast<std::uint64_t>(shape.rows)};
    for (double& value : values) value = std::uniform_real_distribution{-1.0, 1.0}(random);
    for (std::uint8_t& flag : live) flag = random() % 10 == 0 ? 0 : 1;
    if (!shape.runs_out) return;
    std::ranges::fill(live, 0);
    std::fill_n(live.begin(), shape.width, 1);
    std::ranges::shuffle(live, random);
  }

  std::vector<double> values;
  std::vector<std::uint8_t> live;
  std::vector<Count> pivots;
  std::vector<double> upper;
};

HostStrip eliminated(const Shape& shape) {
  HostStrip strip{shape};
  const Count ids = shape.rows * shape.pieces;
  const auto row_of = [&](Count id) {
    return &strip.values[id / shape.rows * shape.rows * shape.width + id % shape.rows];
  };
  for (Count k = 0; k < shape.width; ++k) {
    const auto size = [&](Count id) {
      return strip.live[id] == 0 ? -1 : std::abs(row_of(id)[k * shape.rows]);
    };
    Count& pivot = strip.pivots[k];
    for (Count id = 0; id < ids; ++id) pivot = size(id) > size(pivot) ? id : pivot;
    strip.live[pivot] = 0;
    double* const upper = &strip.upper[k * shape.width];
    for (Count c = k; c < shape.width; ++c) upper[c] = row_of(pivot)[c * shape.rows];
    for (Count first = 0; first < ids; first += shape.rows) {
      double* const multipliers = row_of(first) + k * shape.rows;
      const auto rows = static_cast<blasint>(shape.rows);
      cblas_dscal(rows, 1 / upper[k], multipliers, 1);
      cblas_dger(CblasColMajor, rows, static_cast<blasint>(shape.width - k - 1), -1, multipliers, 1,
                 upper + k + 1, 1, multipliers + rows, rows);
    }
  }
  return strip;
}

Strip piece_of(int piece, const Shape& shape, auto& values, auto& live, auto& pivots, auto& upper) {
  return {values.data() + piece * shape.rows * shape.width,
          shape.rows,
          shape.width,
          piece * shape.rows,
          live.data(),
          pivots.data(),
          {upper.data(), shape.width, shape.width, shape.width}};
}

/// `offers` has room for two of each piece.
void step_through(const Shape& shape, Offer* offers, const auto& step_piece) {
  for (Count column = 0; column <= shape.width; ++column) {
    for (int piece = 0; piece < shape.pieces; ++piece) {
      step_piece(piece, column, offers + column % 2 * shape.pieces,
                 offers + (column + 1) % 2 * shape.pieces + piece);
    }
  }
}

void expect_same(const Shape& shape, const HostStrip& actual, const HostStrip& expected) {
  ASSERT_EQ(actual.pivots, expected.pivots);
  ASSERT_TRUE(actual.live == expected.live);
  for (std::size_t i = 0; i < actual.upper.size(); ++i)
    ASSERT_NEAR(actual.upper[i], expected.upper[i], 1e-12);
  for (Count i = 0; i < std::ssize(actual.values); ++i) {
    const Count id = i / (shape.rows * shape.width) * shape.rows + i % shape.rows;
    if (expected.live[id] == 0) continue;
    ASSERT_NEAR(actual.values[i], expected.values[i], 1e-12) << "value " << i;
  }
}

TEST(GpuStrip, MatchesPlainElimination) {
  SKIP_WITHOUT_GPU();
  const auto backend = gpu::make_backend({});
  const auto device = backend->open({});
  const Lane lane{*device, Priority::urgent, gpu::make_linalg};
  const LinalgShapes shapes = lane.linalg->shapes();
  const Count widest = shapes.widest_strip;
  std::vector<Shape> tried{{2 * widest, widest, 1},      {5000, 7, 1},
                           {5000, Offer::widest, 3},     {1001, 1, 5},
                           {shapes.strip_rows, 3, 1},    {9000, widest, 1, true},
                           {300, Offer::widest, 4, true}};
  // Halving reaches each number of rows that a thread may hold, with whole and with ragged widths.
  for (Count rows = shapes.strip_rows - 1, width = 9; rows > 5000; rows = rows / 2 - 7, width += 11)
    tried.push_back({rows, std::min(width, widest), 1});

  for (const Shape& shape : tried) {
    const HostStrip expected = eliminated(shape);
    for (const bool whole : {true, false}) {
      if (whole ? shape.pieces > 1 : shape.width > Offer::widest) continue;
      SCOPED_TRACE(text("{} x {} x {}, whole: {}", shape.pieces, shape.rows, shape.width, whole));
      HostStrip actual{shape};
      Mirror values{*device, *lane.stream, actual.values};
      Mirror live{*device, *lane.stream, actual.live};
      Mirror pivots{*device, *lane.stream, actual.pivots};
      Mirror upper{*device, *lane.stream, actual.upper};
      const Buffer<Offer> offers{*device, Count{2} * shape.pieces};
      if (whole) {
        lane.linalg->factor_strip(piece_of(0, shape, values, live, pivots, upper));
      } else {
        step_through(shape, offers.data(), [&](int piece, Count column, const Offer* all, Offer* mine) {
          lane.linalg->step_strip(piece_of(piece, shape, values, live, pivots, upper), column, all,
                                  shape.pieces, mine);
        });
      }
      values.fetch();
      live.fetch();
      pivots.fetch();
      upper.fetch();
      expect_same(shape, actual, expected);
    }
  }
}

}  // namespace
}  // namespace shakedown::linpack::test
