#include "backend/gpu/linalg/hopper/trsm.hpp"

#include "backend/gpu/check.hpp"
#include "backend/gpu/linalg/blocks.cuh"
#include "backend/gpu/linalg/hopper/instructions.cuh"

// Splitting a small triangle into products passes over b once for each level, and memory limits those. Here a
// warp takes 16 columns of b through the whole triangle, a band of rows at a time, on the matrix units.
//
// It works on the transposes, x' -= solved' l'. The sums of an MMA are then laid out as the first factor of
// another, if its inner index is taken in the order 0, 2, 4, 6, 1, 3, 5, 7. So no value changes its lane.

namespace shakedown::gpu::hopper {
namespace {

constexpr int warps = 4;
constexpr int warp_columns = 16;
constexpr int band = 64;
constexpr int groups = band / 8;  // of rows, an MMA's each

/// A square of l. The box is wider, which spreads a column over the banks.
using Square = double[band][band + 8];

struct Shared {
  Square squares[2];
  Barrier filled[2];
};

/// Walks down one warp's columns of b, a group of rows at a time. What lies outside b is read as zero.
class Cursor {
 public:
  __device__ Cursor(MatrixView b, Count first_column)
      : values_{b.data + 2 * lane_in_group() * b.stride + first_column + lane_group()},
        stride_{b.stride},
        rows_{static_cast<int>(b.rows) - 2 * lane_in_group()},
        columns_{static_cast<int>(std::min<Count>(b.columns - first_column, warp_columns)) - lane_group()} {}

  __device__ void read(Sums& group) {
#pragma unroll
    for (int i = 0; i < 4; ++i) group[i] = holds(i) ? *at(i) : 0;
    advance();
  }

  __device__ void write(const Sums& group) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (holds(i)) *at(i) = group[i];
    }
    advance();
  }

  /// The next band: each group of lanes takes a group of its rows.
  __device__ void prefetch() const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (8 * lane_group() + i % 2 < rows_ && i / 2 * 8 < columns_)
        prefetch_to_l2(at(i) + 8 * stride_ * lane_group());
    }
  }

 private:
  [[nodiscard]] __device__ bool holds(int i) const { return i % 2 < rows_ && i / 2 * 8 < columns_; }
  [[nodiscard]] __device__ double* at(int i) const { return values_ + i % 2 * stride_ + i / 2 * 8; }
  __device__ void advance() {
    values_ += 8 * stride_;
    rows_ -= 8;
  }

  // From this lane's first value on.
  double* values_;
  Count stride_;
  int rows_;
  int columns_;
};

/// One warp's columns, in the rows of a band.
class Band {
 public:
  __device__ explicit Band(Cursor from) {
#pragma unroll
    for (Sums& group : x_) from.read(group);
    from.prefetch();
  }

  /// Subtracts `square` times the next band of `solved`.
  __device__ void subtract(const Square& square, Cursor& solved) {
#pragma unroll 2
    for (int k = 0; k < band; k += 16) {
      Sums x;
      Sums y;
      solved.read(x);
      solved.read(y);
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        const double2 left = pair(square, group, k);
        const double2 right = pair(square, group, k + 8);
        subtract_mma(x_[group], {x[0], x[2], x[1], x[3], y[0], y[2], y[1], y[3]},
                     {left.x, left.y, right.x, right.y});
      }
    }
  }

  /// Solves with the square on the diagonal.
  __device__ void solve(const Square& square, Cursor& to) {
#pragma unroll
    for (int group = 0; group < groups; ++group) {
      Sums& x = x_[group];
      const double2 triangle = pair(square, group, 8 * group);
#pragma unroll
      for (int row = 0; row < 7; ++row) {  // an MMA whose second factor is one column of the triangle
        const bool is_below = lane_in_group() == row / 2 && lane_group() > row;
        const double multiplier = row % 2 == 0 ? triangle.x : triangle.y;
        subtract_mma(x, {x[row % 2], x[2 + row % 2]}, is_below ? multiplier : 0);
      }
      to.write(x);
#pragma unroll
      for (int later = group + 1; later < groups; ++later) {
        const double2 multipliers = pair(square, later, 8 * group);
        subtract_mma(x_[later], {x[0], x[2], x[1], x[3]}, {multipliers.x, multipliers.y});
      }
    }
  }

 private:
  __device__ static double2 pair(const Square& square, int group, int k) {
    return reinterpret_cast<const double2&>(square[8 * group + lane_group()][k + 2 * lane_in_group()]);
  }

  Sums x_[groups]{};
};

__global__ void __launch_bounds__(32 * warps, 3) trsm_kernel(SHAKEDOWN_TENSOR_MAP l, MatrixView b) {
  if constexpr (is_target) {
    auto& shared = shared_memory<Shared>();
    const auto fetch = [&](unsigned turn, int row, int column) {
      if (threadIdx.x != 0 || row >= b.rows) return;
      shared.filled[turn % 2].arrive_and_expect(sizeof(Square));
      load_box(shared.squares[turn % 2], l, row, column, shared.filled[turn % 2],
               CachePolicy::evict_normal());
    };
    if (threadIdx.x == 0) {
      for (Barrier& filled : shared.filled) filled.init(1);
    }
    __syncthreads();
    fetch(0, 0, 0);

    const Cursor top{b, (Count{blockIdx.x} * warps + threadIdx.x / 32) * warp_columns};
    unsigned turn = 0;
    const auto next_square = [&](int next_row, int next_column) -> const Square& {
      __syncthreads();  // all have done with the other square
      fetch(turn + 1, next_row, next_column);
      shared.filled[turn % 2].wait(turn / 2);
      return shared.squares[turn++ % 2];
    };
    Cursor unsolved = top;
#pragma unroll 1
    for (int first = 0; first < b.rows; first += band) {
      Band mine{unsolved};
      Cursor solved = top;
#pragma unroll 1
      for (int earlier = 0; earlier < first; earlier += band)
        mine.subtract(next_square(first, earlier + band), solved);
      mine.solve(next_square(first + band, 0), unsolved);
    }
  }
}

}  // namespace

Trsm::Trsm() {
  check(cudaFuncSetAttribute(trsm_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared)));
}

bool Trsm::suits(MatrixView l) {
  constexpr Count most_rows = 512;
  return l.rows <= most_rows && is_aligned(l);
}

void Trsm::solve_unit_lower(MatrixView l, MatrixView b, RawStream stream) const {
  trsm_kernel<<<grid_of(b.columns, warps * warp_columns), 32 * warps, sizeof(Shared), stream>>>(
      mapper_.map(l, band, band + 8), b);
  check_launch();
}

}  // namespace shakedown::gpu::hopper
