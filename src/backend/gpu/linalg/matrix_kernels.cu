#include "backend/gpu/linalg/matrix_kernels.hpp"

#include <array>

#include "backend/gpu/check.hpp"
#include "backend/gpu/linalg/blocks.cuh"
#include "backend/gpu/linalg/vendor_wave.cuh"
#include "platform/small_float.hpp"

namespace shakedown::gpu {
namespace {

constexpr int threads = 256;

/// A tile's row is 256 bytes of what is read.
template <class T>
constexpr int tile_side = 256 / sizeof(T);

/// Reads along rows, and writes in the order of `to`, through a tile.
template <class From, class To>
__global__ void __launch_bounds__(threads) copy_kernel(View<From*> from, View<To*> to, From scale) {
  constexpr int side = tile_side<From>;
  __shared__ From tile[side][side + 1];  // the odd stride spreads a column over the banks
  const Count first_row = block_start(blockIdx.x, side);
  const Count first_column = block_start(blockIdx.y, side);
  const unsigned along = threadIdx.x % side;
#pragma unroll
  for (unsigned step = 0; step < side; step += threads / side) {
    const unsigned row = step + threadIdx.x / side;
    if (first_row + row < from.rows && first_column + along < from.columns) {
      tile[row][along] = *from.at(first_row + row, first_column + along);
    }
  }
  __syncthreads();
#pragma unroll
  for (unsigned step = 0; step < side; step += threads / side) {
    const unsigned across = step + threadIdx.x / side;
    const unsigned row = to.order == Order::by_rows ? across : along;
    const unsigned column = to.order == Order::by_rows ? along : across;
    if (first_row + row < from.rows && first_column + column < from.columns) {
      *to.at(first_row + row, first_column + column) = To{scale * tile[row][column]};
    }
  }
}

template <class From, class To>
void copy_scaled(View<From*> from, View<To*> to, From scale, RawStream stream) {
  if (from.empty()) return;
  const dim3 grid = grid_of(from.rows, tile_side<From>, from.columns, tile_side<From>);
  copy_kernel<<<grid, threads, 0, stream>>>(from, to, scale);
  check_launch();
}

/// Loads in flight in each thread before its first store.
constexpr int batch = 8;

__device__ Count listed(RowList list, Count index) { return list == nullptr ? index : list[index]; }

/// What one thread moves of a row: the columns first, first + step, ...
struct Batch {
  [[nodiscard]] __device__ std::array<double, batch> load(MatrixView from, Count row) const {
    std::array<double, batch> values{};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i * step < from.columns) values[i] = *from.at(row, first + i * step);
    }
    return values;
  }
  __device__ void store(const std::array<double, batch>& values, MatrixView to, Count row) const {
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i * step < to.columns) *to.at(row, first + i * step) = values[i];
    }
  }

  Count first;
  Count step;
};

struct CopyRow {
  __device__ void operator()(Count index, Batch mine) const {
    mine.store(mine.load(from, listed(from_rows, index)), to, listed(to_rows, index));
  }

  MatrixView from;
  RowList from_rows;
  MatrixView to;
  RowList to_rows;
};

struct CycleRows {
  __device__ void operator()(Count cycle, Batch mine) const {
    const Count last = starts[cycle + 1] - 1;
    const auto first_values = mine.load(a, rows[starts[cycle]]);
    for (Count i = starts[cycle]; i < last; ++i) mine.store(mine.load(a, rows[i + 1]), a, rows[i]);
    mine.store(first_values, a, rows[last]);
  }

  MatrixView a;
  RowList rows;
  const Count* starts;
};

/// A block for each entry of a list: neighbouring threads take neighbouring columns.
template <class Move>
__global__ void along_rows_kernel(Move move) {
  move(blockIdx.x, {block_start(blockIdx.y, threads * batch) + threadIdx.x, threads});
}

/// A thread for each entry, for storage by columns: the lists are sorted, so neighbours are often close.
template <class Move>
__global__ void across_rows_kernel(Move move, Count count) {
  const Count index = block_start(blockIdx.x, threads) + threadIdx.x;
  if (index < count) move(index, {block_start(blockIdx.y, batch), 1});
}

template <class Move>
void move_rows(const Move& move, Count count, Count columns, bool by_rows, RawStream stream) {
  if (count == 0 || columns == 0) return;
  if (by_rows) {
    along_rows_kernel<<<grid_of(count, 1, columns, Count{threads} * batch), threads, 0, stream>>>(move);
  } else {
    across_rows_kernel<<<grid_of(count, threads, columns, batch), threads, 0, stream>>>(move, count);
  }
  check_launch();
}

/// Lanes that sum a row together: a wave, or half of one.
constexpr int row_lanes = 32;
static_assert(wave_size % row_lanes == 0);

__device__ double sum_of_lanes(double value) {
  for (int mask = row_lanes / 2; mask > 0; mask /= 2) value += from_partner(value, mask);
  return value;
}

__global__ void sum_magnitudes_kernel(MatrixView a, double* sums) {
  const Count row = block_start(blockIdx.x, threads / row_lanes) + threadIdx.x / row_lanes;
  if (row >= a.rows) return;
  double sum = 0;
  for (Count column = threadIdx.x % row_lanes; column < a.columns; column += row_lanes) {
    sum += fabs(*a.at(row, column));
  }
  sum = sum_of_lanes(sum);
  if (threadIdx.x % row_lanes == 0) sums[row] = sum;
}

/// Rows that share each value of x that a thread has loaded.
constexpr int product_rows = 4;
constexpr int product_threads = 512;

/// A block takes a few whole rows, so that the sums come out the same each time.
template <class T>
__global__ void __launch_bounds__(product_threads)
    vector_product_kernel(double* y, double sign, View<T*> a, const double* __restrict__ x) {
  __shared__ double parts[product_rows][product_threads / row_lanes];
  const Count first_row = block_start(blockIdx.x, product_rows);
  const T* rows[product_rows];
  double sums[product_rows] = {};
#pragma unroll
  for (int r = 0; r < product_rows; ++r) rows[r] = a.at(std::min(first_row + r, a.rows - 1), 0);
#pragma unroll 4
  for (auto column = static_cast<int>(threadIdx.x); column < a.columns; column += product_threads) {
#pragma unroll
    for (int r = 0; r < product_rows; ++r) sums[r] += rows[r][column] * x[column];
  }
#pragma unroll
  for (int r = 0; r < product_rows; ++r) {
    const double sum = sum_of_lanes(sums[r]);
    if (threadIdx.x % row_lanes == 0) parts[r][threadIdx.x / row_lanes] = sum;
  }
  __syncthreads();
  if (threadIdx.x >= product_rows || first_row + threadIdx.x >= a.rows) return;
  double sum = 0;
  for (const double part : parts[threadIdx.x]) sum += part;
  y[first_row + threadIdx.x] += sign * sum;
}

template <class T>
void launch_vector_product(double* y, double sign, View<T*> a, const double* x, RawStream stream) {
  if (a.empty()) return;
  vector_product_kernel<<<grid_of(a.rows, product_rows), product_threads, 0, stream>>>(y, sign, a, x);
  check_launch();
}

__global__ void collect_kernel(MatrixView panel, Count first_id, const Count* pivots, Range strip,
                               MatrixView top) {
  const Count k = strip.begin + blockIdx.x;
  const Count column = block_start(blockIdx.y, threads) + threadIdx.x;
  if (column >= top.columns) return;
  if (!Range{first_id, first_id + panel.rows}.holds(pivots[k])) {
    *top.at(k, column) = 0;
  } else if (!Range{k, strip.end}.holds(column)) {
    *top.at(k, column) = *panel.at(pivots[k] - first_id, column);
  }
}

}  // namespace

void copy(MatrixView from, MatrixView to, RawStream stream) { copy_scaled(from, to, 1.0, stream); }

void convert(View<float*> from, TypedView to, float scale, RawStream stream) {
  if (to.data.type == DataType::bfloat16) {
    copy_scaled(from, view_as<BFloat16>(to), scale, stream);
  } else if (to.data.type == DataType::float16) {
    copy_scaled(from, view_as<Float16>(to), scale, stream);
  } else {
    copy_scaled(from, view_as<float>(to), scale, stream);
  }
}

void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count,
               RawStream stream) {
  move_rows(CopyRow{from, from_rows, to.columns_in({0, from.columns}), to_rows}, count, from.columns,
            from.order == Order::by_rows && to.order == Order::by_rows, stream);
}

void cycle_rows(MatrixView a, RowList rows, const Count* starts, Count cycles, RawStream stream) {
  move_rows(CycleRows{a, rows, starts}, cycles, a.columns, a.order == Order::by_rows, stream);
}

void sum_magnitudes(MatrixView a, double* sums, RawStream stream) {
  if (a.rows == 0) return;
  sum_magnitudes_kernel<<<grid_of(a.rows, threads / row_lanes), threads, 0, stream>>>(a, sums);
  check_launch();
}

void add_vector_product(double* y, double sign, View<float*> a, const double* x, RawStream stream) {
  launch_vector_product(y, sign, a, x, stream);
}

void add_vector_product(double* y, double sign, MatrixView a, const double* x, RawStream stream) {
  launch_vector_product(y, sign, a, x, stream);
}

void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip, MatrixView top,
                        RawStream stream) {
  const dim3 grid = grid_of(strip.size(), 1, top.columns, threads);
  collect_kernel<<<grid, threads, 0, stream>>>(panel, first_id, pivots, strip, top);
  check_launch();
}

}  // namespace shakedown::gpu
