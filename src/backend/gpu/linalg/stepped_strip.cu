#include "backend/gpu/linalg/stepped_strip.hpp"

#include <algorithm>

#include "backend/gpu/check.hpp"
#include "backend/gpu/linalg/pivot_key.cuh"
#include "backend/gpu/stream.hpp"

namespace shakedown::gpu {
namespace {

constexpr int threads = 256;
/// Few blocks, so that the kernel finds room soon beside a matrix product. The last to finish gives each
/// block's result one thread.
constexpr int max_blocks = 128;
static_assert(max_blocks <= threads && Offer::widest <= threads);
/// Loads in flight in each thread before its first store.
constexpr int batch = 8;

struct Tally {
  Key keys[max_blocks];
  Count rows[max_blocks];
  unsigned finished;
};

__device__ const Offer& best_of(const Offer* offers, int ranks) {
  const auto key = [&](int rank) {
    return offers[rank].id < 0 ? no_candidate : key_of(offers[rank].values[0]);
  };
  int best = 0;
  for (int rank = 1; rank < ranks; ++rank) best = key(rank) > key(best) ? rank : best;
  return offers[best];
}

/// `row` points at the entry under the pivot, which has `later` entries to its right.
__device__ void eliminate_row(double* row, Count stride, int later, const double* pivot_row,
                              double reciprocal) {
  const double multiplier = row[0] * reciprocal;
  for (int first = 1; first <= later; first += batch) {
    double values[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i <= later) values[i] = row[(first + i) * stride];
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i <= later) row[(first + i) * stride] = values[i] - multiplier * pivot_row[first + i];
    }
  }
  row[0] = multiplier;
}

/// All threads call. Enters the block's best row; the last block to do so makes the offer.
__device__ void tally_up(const Strip& piece, Count column, Key key, Count row, Tally* tally, Offer* mine) {
  __shared__ bool last;
  __shared__ Count best_row;
  __threadfence();  // the last block reads rows that this one wrote
  if (const BlockBest best = block_best<threads>(key); best.mine) {
    tally->keys[blockIdx.x] = best.key;
    tally->rows[blockIdx.x] = row;
    __threadfence();
    last = atomicInc(&tally->finished, gridDim.x - 1) == gridDim.x - 1;  // wraps to 0 for the next launch
    __threadfence();
  }
  __syncthreads();
  if (!last) return;

  const volatile Tally& all = *tally;
  const BlockBest best = block_best<threads>(threadIdx.x < gridDim.x ? all.keys[threadIdx.x] : 0);
  if (best.mine) best_row = all.rows[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) mine->id = best.key == no_candidate ? -1 : piece.first_id + best_row;
  if (column + threadIdx.x < piece.width) {
    const volatile double* const values = piece.values;
    mine->values[threadIdx.x] = values[(column + threadIdx.x) * piece.rows + best_row];
  }
}

__global__ void __launch_bounds__(threads)
    step_kernel(Strip piece, Count column, const Offer* offers, int ranks, Offer* mine, Tally* tally) {
  __shared__ double pivot_row[Offer::widest];
  const auto later = static_cast<int>(piece.width - column);
  Count pivot_id = -1;
  if (column > 0) {
    const Offer& pivot = best_of(offers, ranks);
    pivot_id = pivot.id;
    if (static_cast<int>(threadIdx.x) <= later) {
      pivot_row[threadIdx.x] = pivot.values[threadIdx.x];
      if (blockIdx.x == 0) *piece.upper.at(column - 1, column - 1 + threadIdx.x) = pivot_row[threadIdx.x];
    }
    if (blockIdx.x == 0 && threadIdx.x == 0) piece.pivots[column - 1] = pivot_id;
    __syncthreads();
  }

  Key best = no_candidate;
  Count best_row = 0;
  for (Count row = Count{blockIdx.x} * threads + threadIdx.x; row < piece.rows;
       row += Count{gridDim.x} * threads) {
    std::uint8_t& live = piece.live[piece.first_id + row];
    if (piece.first_id + row == pivot_id) live = 0;
    if (live == 0) continue;
    double* const entry = piece.values + column * piece.rows + row;
    if (column > 0) eliminate_row(entry - piece.rows, piece.rows, later, &pivot_row[0], 1 / pivot_row[0]);
    if (later > 0 && key_of(*entry) > best) {
      best = key_of(*entry);
      best_row = row;
    }
  }
  if (later > 0) tally_up(piece, column, best, best_row, tally, mine);
}

}  // namespace

SteppedStrip::SteppedStrip(GpuDevice& device, Stream& stream)
    : stream_{stream}, tally_{device, sizeof(Tally)} {
  stream.fill(tally_.data(), std::byte{0}, tally_.bytes());
}

void SteppedStrip::step(const Strip& piece, Count column, const Offer* offers, int ranks, Offer* mine) {
  const auto blocks = static_cast<unsigned>(std::min<Count>(divide_up(piece.rows, threads), max_blocks));
  auto* const tally = reinterpret_cast<Tally*>(tally_.data());
  step_kernel<<<blocks, threads, 0, select(stream_)>>>(piece, column, offers, ranks, mine, tally);
  check_launch();
}

}  // namespace shakedown::gpu
