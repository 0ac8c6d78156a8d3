#include "backend/gpu/linalg/hopper/gemm.hpp"

#include <algorithm>

#include "backend/gpu/check.hpp"
#include "backend/gpu/linalg/hopper/instructions.cuh"

// A large DGEMM holds the GPU at its power limit, so the kernel that moves the fewest bytes is the fastest.
// A block's tile of sums fills its registers, and the two blocks of a cluster share each load of b: together
// that reads 40% less from the L2 cache than cuBLAS's 128 x 128 tiles.
//
// A block does one tile and ends, so that a more urgent stream's kernels soon find room.

namespace shakedown::gpu::hopper {
namespace {

constexpr unsigned tile_rows = 128;
constexpr unsigned tile_columns = 192;
constexpr unsigned cluster_blocks = 2;  // one above the other
constexpr unsigned warp_rows = 32;
constexpr unsigned warp_columns = 96;
constexpr unsigned warps_down = tile_rows / warp_rows;
constexpr unsigned warps = warps_down * (tile_columns / warp_columns);
constexpr unsigned threads = 32 * warps;
constexpr unsigned mmas_down = warp_rows / 16;
constexpr unsigned mmas_across = warp_columns / 8;

constexpr unsigned step_depth = 16;
constexpr unsigned stages = 5;

/// The factors of one step. The boxes are a little wider than the tile, which spreads a column over the
/// banks.
template <Order OrderOfA>
struct alignas(128) Stage {
  static constexpr unsigned a_lines = OrderOfA == Order::by_rows ? tile_rows : step_depth;
  static constexpr unsigned a_width = OrderOfA == Order::by_rows ? step_depth + 2 : tile_rows + 4;
  static constexpr unsigned b_width = tile_columns + 4;

  double a[a_lines][a_width];
  double b[step_depth][b_width];
};

template <Order OrderOfA>
struct Shared {
  union {
    Stage<OrderOfA> ring[stages];
    double sums[tile_rows][tile_columns + 4];
  };
  Barrier filled[stages];
  Barrier emptied[stages];  ///< by the warps of both blocks
};

/// One warp's share of a tile. A lane's two rows of an MMA are neighbours, so that one load serves both.
template <Order OrderOfA>
class WarpTile {
 public:
  __device__ explicit WarpTile(unsigned warp)
      : first_row_{warp % warps_down * warp_rows}, first_column_{warp / warps_down * warp_columns} {}

  __device__ void load_a(const Stage<OrderOfA>& stage, unsigned down) {
    const unsigned row = first_row_ + 16 * down + 2 * lane_group();
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned k = lane_in_group() + 4 * i;
      const double2 pair = OrderOfA == Order::by_rows ? double2{stage.a[row][k], stage.a[row + 1][k]}
                                                      : reinterpret_cast<const double2&>(stage.a[k][row]);
      a_[down][2 * i] = pair.x;
      a_[down][2 * i + 1] = pair.y;
    }
  }

  __device__ void load_b(const Stage<OrderOfA>& stage, unsigned across) {
#pragma unroll
    for (unsigned i = 0; i < 4; ++i)
      b_[across % 2][i] = stage.b[lane_in_group() + 4 * i][first_column_ + 8 * across + lane_group()];
  }

  __device__ void multiply(unsigned down, unsigned across) {
    subtract_mma(sums_[down][across], a_[down], b_[across % 2]);
  }

  /// `c` is what lies of the matrix from the tile's corner on.
  __device__ void add_to(MatrixView c, Shared<OrderOfA>& shared) const {
    const auto rows = static_cast<int>(std::min<Count>(c.rows - first_row_, warp_rows));
    const auto columns = static_cast<int>(std::min<Count>(c.columns - first_column_, warp_columns));
    auto* const staged = &shared.sums[first_row_];
#pragma unroll
    for (int down = 0; down < int{mmas_down}; ++down) {
#pragma unroll
      for (unsigned i = 0; i < 2 * mmas_across; ++i) {
        const Sums& sums = sums_[down][i / 2];
        double& place =
            staged[16 * down + 2 * lane_group() + i % 2][first_column_ + i / 2 * 8 + 2 * lane_in_group()];
        reinterpret_cast<double2&>(place) = {sums[i % 2 * 2], sums[i % 2 * 2 + 1]};
      }
      fence_for_bulk();
      __syncwarp();
      if (!is_elected() || columns <= 0) continue;
#pragma unroll 1
      for (int row = 16 * down; row < std::min(16 * down + 16, rows); ++row)
        bulk_add(c.data + (first_row_ + row) * c.stride + first_column_, &staged[row][first_column_],
                 columns);
    }
    wait_for_bulk_reads();
  }

 private:
  unsigned first_row_;
  unsigned first_column_;
  Sums sums_[mmas_down][mmas_across]{};
  double a_[mmas_down][8]{};
  double b_[2][4]{};
};

[[maybe_unused]] __device__ unsigned in_cluster() { return blockIdx.x % cluster_blocks; }

/// Brings the factors of a tile into the ring, step by step.
template <Order OrderOfA>
struct Feed {
  /// All warps call. They take turns, and the other warp of the same scheduler meanwhile keeps the matrix
  /// unit busy.
  __device__ void fetch(unsigned step) const {
    if (step >= steps || step % warps != warp) return;
    Stage<OrderOfA>& stage = shared.ring[step % stages];
    Barrier& filled = shared.filled[step % stages];
    shared.emptied[step % stages].wait(step / stages - 1);
    if (!is_elected()) return;
    const auto k = static_cast<int>(step * step_depth);
    const auto my_half = static_cast<int>(in_cluster() * step_depth / cluster_blocks);
    filled.arrive_and_expect(sizeof stage);
    load_box(stage.a, a, OrderOfA == Order::by_rows ? row : k, OrderOfA == Order::by_rows ? k : row, filled,
             CachePolicy::evict_last());
    load_box_for_pair(stage.b[my_half], b, k + my_half, column, filled);
  }

  /// Each warp calls, once it has read the step's stage. Nobody would wait for the last arrivals, and the
  /// other block could end before they reach it.
  __device__ void release(unsigned step, unsigned stage) const {
    if (step + stages >= steps) return;
    fence_for_bulk();
    __syncwarp();
    if (!is_elected()) return;
    for (unsigned block = 0; block < cluster_blocks; ++block) shared.emptied[stage].arrive_in(block);
  }

  Shared<OrderOfA>& shared;
  const CUtensorMap& a;
  const CUtensorMap& b;
  int row;
  int column;
  unsigned steps;
  unsigned warp;
};

/// Each fragment is loaded while the MMAs before it run, and all else is spread between them. After the last
/// step, fragments are loaded that nothing uses.
template <Order OrderOfA>
__device__ void multiply_all(WarpTile<OrderOfA>& tile, const Feed<OrderOfA>& feed) {
  constexpr unsigned steps_ahead = stages - 2;  // so a fetch seldom waits for its stage
  const Shared<OrderOfA>& shared = feed.shared;
#pragma unroll 1
  for (unsigned step = 0; step < steps_ahead; ++step) feed.fetch(step);
  shared.filled[0].wait(0);
  tile.load_b(shared.ring[0], 0);
  for (unsigned down = 0; down < mmas_down; ++down) tile.load_a(shared.ring[0], down);

#pragma unroll 1
  for (unsigned step = 0, now = 0; step < feed.steps; ++step) {
    const unsigned next = now + 1 == stages ? 0 : now + 1;
#pragma unroll
    for (unsigned across = 0; across + 1 < mmas_across; ++across) {
      tile.load_b(shared.ring[now], across + 1);
      for (unsigned down = 0; down < mmas_down; ++down) tile.multiply(down, across);
      if (across == 2) feed.fetch(step + steps_ahead);
      if (across == 8 && step + 1 < feed.steps) shared.filled[next].wait((step + 1) / stages);
    }
    feed.release(step, now);
    tile.load_b(shared.ring[next], 0);
#pragma unroll
    for (unsigned down = 0; down < mmas_down; ++down) {
      tile.multiply(down, mmas_across - 1);
      tile.load_a(shared.ring[next], down);
    }
    now = next;
  }
}

/// Blocks start in the order x, y, z: down a band of rows, across the matrix, and then in the next band.
template <Order OrderOfA>
__global__ void __launch_bounds__(threads, 1)
    gemm_kernel(MatrixView c, SHAKEDOWN_TENSOR_MAP a, SHAKEDOWN_TENSOR_MAP b, unsigned steps) {
  if constexpr (is_target) {
    auto& shared = shared_memory<Shared<OrderOfA>>();
    const unsigned warp = uniform(threadIdx.x / 32);
    const auto row = static_cast<int>((blockIdx.z * gridDim.x + blockIdx.x) * tile_rows);
    const auto column = static_cast<int>(blockIdx.y * tile_columns);
    if (row - in_cluster() * tile_rows >= c.rows) return;

    if (threadIdx.x < stages) {
      shared.filled[threadIdx.x].init(1);
      shared.emptied[threadIdx.x].init(cluster_blocks * warps);
    }
    arrive_at_cluster();
    wait_for_cluster();

    WarpTile<OrderOfA> tile{warp};
    multiply_all(tile, Feed<OrderOfA>{shared, a, b, row, column, steps, warp});

    arrive_at_cluster();  // a block must not end while its loads are on their way to the other
    __syncthreads();
    tile.add_to({c.data + row * c.stride + column, c.rows - row, c.columns - column, c.stride}, shared);
    wait_for_cluster();
  }
}

template <Order OrderOfA>
void allow_shared_memory() {
  check(cudaFuncSetAttribute(gemm_kernel<OrderOfA>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             sizeof(Shared<OrderOfA>)));
}

template <Order OrderOfA>
void launch(const TensorMapper& mapper, dim3 grid, MatrixView c, MatrixView a, MatrixView b,
            RawStream stream) {
  using Boxes = Stage<OrderOfA>;
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {cluster_blocks, 1, 1};
  const cudaLaunchConfig_t config{grid, threads, sizeof(Shared<OrderOfA>), stream, &cluster, 1};
  check(cudaLaunchKernelEx(
      &config, gemm_kernel<OrderOfA>, c,
      mapper.map(OrderOfA == Order::by_rows ? a : a.transposed(), Boxes::a_lines, Boxes::a_width),
      mapper.map(b, step_depth / cluster_blocks, Boxes::b_width),
      static_cast<unsigned>(divide_up(a.columns, step_depth))));
}

__device__ const bool loaded_code_is_target = is_target;

constexpr Count cluster_rows = cluster_blocks * tile_rows;

}  // namespace

bool is_built() {
  bool built = false;
  check(cudaMemcpyFromSymbol(&built, loaded_code_is_target, sizeof built));
  return built;
}

Gemm::Gemm(const Properties& properties)
    : multiprocessors_{properties.multiProcessorCount}, cache_bytes_{properties.l2CacheSize} {
  allow_shared_memory<Order::by_rows>();
  allow_shared_memory<Order::by_columns>();
}

bool Gemm::suits(MatrixView c, MatrixView a, MatrixView b) const {
  constexpr Count least_depth = 256;
  constexpr Count least_percent = 85;
  if (c.empty() || a.columns < least_depth || b.order != Order::by_rows) return false;
  if (!is_aligned(c) || !is_aligned(a) || !is_aligned(b) || c.columns % 2 != 0) return false;
  // Ragged tiles, and a ragged last wave of them, take as long as whole ones.
  const Count tiles = cluster_blocks * divide_up(c.rows, cluster_rows) * divide_up(c.columns, tile_columns);
  return 100 * c.rows * c.columns >=
         least_percent * round_up(tiles, multiprocessors_) * tile_rows * tile_columns;
}

void Gemm::subtract_product(MatrixView c, MatrixView a, MatrixView b, RawStream stream) const {
  // A band's rows of `a` stay in the cache while `b` goes by. Each half of the cache holds its own copy.
  const Count band_bytes = cache_bytes_ * 2 / 5;
  const Count fitting = band_bytes / (cluster_rows * a.columns * Count{sizeof(double)});
  const Count clusters = divide_up(c.rows, cluster_rows);
  const Count bands = divide_up(clusters, std::clamp<Count>(fitting, 1, 8));
  const dim3 grid{static_cast<unsigned>(cluster_blocks * divide_up(clusters, bands)),
                  static_cast<unsigned>(divide_up(c.columns, tile_columns)), static_cast<unsigned>(bands)};
  (a.order == Order::by_rows ? launch<Order::by_rows> : launch<Order::by_columns>)(mapper_, grid, c, a, b,
                                                                                   stream);
}

}  // namespace shakedown::gpu::hopper
