#include "backend/gpu/linalg/whole_strip.hpp"

#include <algorithm>
#include <stdexcept>

#include "backend/gpu/check.hpp"
#include "backend/gpu/driver.hpp"
#include "backend/gpu/linalg/pivot_key.cuh"
#include "backend/gpu/stream.hpp"

// A column's cost is the latency of agreeing on its pivot, times the compute units that wait for it and would
// otherwise multiply. So few blocks take the strip, and hold only a band of its columns in registers. Each
// band first catches up with the earlier ones, as in Crout's method.
//
// The blocks agree without a barrier. Each posts its best row to a mailbox in which no word is ever zero once
// written; a reader that sees a word that is not zero has its value, whatever order the words arrive in.

namespace shakedown::gpu {
namespace {

constexpr int threads = 512;
constexpr int widest = WholeStrip::widest;
constexpr int widest_band = 8;
/// The most that a thread holds: 4 rows of a band of 8 columns, or 8 rows of 4.
constexpr int values_per_thread = 32;
constexpr int most_rows_per_thread = 8;
constexpr int max_blocks = most_compute_units;

/// A block's candidate is the row's values in the band, and then its number plus first_row_word.
constexpr int candidate_words(int band) { return band + 1; }
constexpr std::uint64_t no_row_word = 1;
constexpr std::uint64_t first_row_word = 2;

struct Mailbox {
  std::uint64_t words[widest][max_blocks * candidate_words(widest_band)];
};

// Only one NaN has all its bits set, and another NaN will do for it.
__device__ std::uint64_t encode(double value) {
  const auto word = ~static_cast<std::uint64_t>(__double_as_longlong(value));
  return word == 0 ? 1 : word;
}
// NOLINTNEXTLINE(bugprone-misplaced-widening-cast): the width stays
__device__ double decode(std::uint64_t word) { return __longlong_as_double(static_cast<long long>(~word)); }

__device__ void empty(Mailbox& mailbox, unsigned words) {
  for (unsigned column = blockIdx.x; column < widest; column += gridDim.x) {
    for (unsigned word = threadIdx.x; word < words; word += threads) mailbox.words[column][word] = 0;
  }
}

/// What all threads of a block know of the strip.
template <int Band>
struct Shared {
  alignas(16) double pivot_rows[widest][widest];  // L below the diagonal, and U from it up
  std::uint64_t candidates[max_blocks * candidate_words(Band)];
  int band_pivots[Band];
};

/// All threads call, and pass a barrier before they call again. Returns the best of all blocks' candidates.
template <int Band>
__device__ const std::uint64_t* await_winner(const std::uint64_t* posted, std::uint64_t* candidates) {
  constexpr unsigned words = candidate_words(Band);
  rejoin_wave();  // a lane that still has to post must not be left behind lanes that poll
  for (unsigned i = threadIdx.x; i < gridDim.x * words; i += threads) {
    std::uint64_t word = 0;
    while (word == 0) word = peek(posted[i]);
    candidates[i] = word;
  }
  __syncthreads();
  Key best = 0;
  unsigned winner = 0;
  for (unsigned block = threadIdx.x % wave_size; block < gridDim.x; block += wave_size) {
    const std::uint64_t* const its = candidates + block * words;
    const Key key = its[Band] == no_row_word ? no_candidate : key_of(decode(its[0]));
    if (key > best) winner = block;
    best = std::max(best, key);
  }
  return candidates + from_lane(winner, first_lane(best == wave_max(best))) * words;
}

/// One thread's rows, in the columns of the current band.
template <int Band, int Rows>
class BandRows {
 public:
  __device__ BandRows(const Strip& strip, Shared<Band>& shared) : strip_{strip}, shared_{shared} {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (row(r) < strip.rows && strip.live[strip.first_id + row(r)] != 0) live_ |= 1U << r;
    }
  }

  /// Loads the band that starts at `first`, less the products of the columns before it.
  __device__ void catch_up(int first) {
#pragma unroll
    for (int c = 0; c < Band; ++c) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) a_[r][c] = first + c < strip_.width ? load(r, first + c) : 0;
    }
    constexpr int batch = std::min(Band, 16 / Rows);  // columns whose loads are in flight together
#pragma unroll 1
    for (int earlier = 0; earlier < first; earlier += batch) {
      double multipliers[batch][Rows];
#pragma unroll
      for (int i = 0; i < batch * Rows; ++i)
        multipliers[i / Rows][i % Rows] = load(i % Rows, earlier + i / Rows);
#pragma unroll
      for (int i = 0; i < batch * Band; ++i) {
        const double upper = shared_.pivot_rows[earlier + i / Band][first + i % Band];
#pragma unroll
        for (int r = 0; r < Rows; ++r) a_[r][i % Band] -= multipliers[i / Band][r] * upper;
      }
    }
  }

  /// All threads call. One of them posts the block's candidate for the current column.
  __device__ void nominate(std::uint64_t* slot) const {
    Key key = no_candidate;
    int candidate = 0;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const Key its = is_live(r) ? key_of(a_[r][0]) : no_candidate;
      if (its > key) candidate = r;
      key = std::max(key, its);
    }
    if (!block_best<threads>(key).mine) return;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (r != candidate) continue;
#pragma unroll
      for (int c = 0; c < Band; ++c) post(slot[c], encode(a_[r][c]));
    }
    post(slot[Band], key == no_candidate ? no_row_word : first_row_word + row(candidate));
  }

  /// The current column is always a_[.][0]: eliminating it turns each row left, so that registers are only
  /// ever indexed by constants. The multipliers come in from the right, and so travel with a candidate.
  __device__ void eliminate(int column, const std::uint64_t* winner) {
    const int done = column % Band;
    const int pivot = winner[Band] == no_row_word ? 0 : static_cast<int>(winner[Band] - first_row_word);
    if (threadIdx.x < Band)
      shared_.pivot_rows[column][column - done + (done + threadIdx.x) % Band] = decode(winner[threadIdx.x]);
    if (threadIdx.x == 0) shared_.band_pivots[done] = pivot;

    const double reciprocal = 1 / decode(winner[0]);
    double multipliers[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (row(r) == pivot) retire(r, column);
      multipliers[r] = a_[r][0] * reciprocal;
      if (is_live(r)) *at(r, column) = multipliers[r];
    }
#pragma unroll
    for (int c = 1; c < Band; ++c) {
      const double upper = c < Band - done ? decode(winner[c]) : 0;
#pragma unroll
      for (int r = 0; r < Rows; ++r) a_[r][c - 1] = a_[r][c] - multipliers[r] * upper;
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) a_[r][Band - 1] = multipliers[r];
  }

 private:
  [[nodiscard]] __device__ static int row(int r) {
    return static_cast<int>((blockIdx.x * Rows + r) * threads + threadIdx.x);
  }
  [[nodiscard]] __device__ bool is_live(int r) const { return (live_ & 1U << r) != 0; }
  [[nodiscard]] __device__ double* at(int r, int column) const {
    return strip_.values + column * strip_.rows + row(0) + r * threads;
  }
  [[nodiscard]] __device__ double load(int r, int column) const { return is_live(r) ? *at(r, column) : 0; }
  __device__ void retire(int r, int column) {
    live_ &= ~(1U << r);
    strip_.pivots[column] = strip_.first_id + row(r);
    strip_.live[strip_.first_id + row(r)] = 0;
  }

  const Strip& strip_;
  Shared<Band>& shared_;
  unsigned live_ = 0;  ///< a bit for each row
  double a_[Rows][Band];
};

/// All threads call. Works out U right of the band that starts at `first`, from its pivot rows.
template <int Band>
__device__ void complete_pivot_rows(const Strip& strip, int first, Shared<Band>& shared) {
  auto& rows = shared.pivot_rows;
  const int end = first + Band;
  __threadfence();  // other blocks wrote the earlier bands' multipliers, before they posted for this one
  __syncthreads();
  for (unsigned i = threadIdx.x; i < Band * widest; i += threads) {
    const int column = static_cast<int>(i % widest);
    if (column >= first && column < end) continue;
    const double* const value = strip.values + column * strip.rows + shared.band_pivots[i / widest];
    rows[first + i / widest][column] = column < strip.width ? peek(*value) : 0;
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < Band * widest; i += threads) {
    const int column = static_cast<int>(i % widest);
    if (column < end) continue;
    double* const row = &rows[first + i / widest][0];
    double value = row[column];
#pragma unroll 4
    for (int earlier = 0; earlier < first; ++earlier) value -= row[earlier] * rows[earlier][column];
    row[column] = value;
  }
  __syncthreads();
  if (const int column = end + static_cast<int>(threadIdx.x); column < widest) {
    double values[Band];
#pragma unroll
    for (int k = 0; k < Band; ++k) {
      values[k] = rows[first + k][column];
#pragma unroll
      for (int j = 0; j < k; ++j) values[k] -= rows[first + k][first + j] * values[j];
    }
#pragma unroll
    for (int k = 0; k < Band; ++k) rows[first + k][column] = values[k];
  }
  __syncthreads();
}

template <int Band, int Rows>
__global__ void __launch_bounds__(threads, 1)
    whole_strip_kernel(Strip strip, Mailbox* mailbox, Mailbox* next_mailbox, int last_words) {
  __shared__ Shared<Band> shared;
  const auto width = static_cast<int>(strip.width);
  BandRows<Band, Rows> mine{strip, shared};
  empty(*next_mailbox, last_words);

  for (int first = 0; first < width; first += Band) {
    mine.catch_up(first);
    if (first > 0) __threadfence();  // for complete_pivot_rows; by now those stores have long been done
    for (int column = first; column < std::min(first + Band, width); ++column) {
      std::uint64_t* const posted = &mailbox->words[column][0];
      mine.nominate(posted + blockIdx.x * candidate_words(Band));
      mine.eliminate(column, await_winner<Band>(posted, &shared.candidates[0]));
    }
    if (first + Band < width) complete_pivot_rows(strip, first, shared);
  }

  __syncthreads();
  const auto column = static_cast<int>(threadIdx.x);
  for (auto row = static_cast<int>(blockIdx.x); row <= column && column < width; row += gridDim.x)
    *strip.upper.at(row, column) = shared.pivot_rows[row][column];
}

}  // namespace

WholeStrip::WholeStrip(GpuDevice& device, Stream& stream)
    : stream_{stream},
      cooperative_{launches_cooperatively(device.properties())},
      // Plain launches of two ranks on one GPU could each hold some units, and wait for the rest for ever.
      most_blocks_{std::clamp(concurrent_blocks(device.properties()) / (cooperative_ ? 1 : device.sharers()),
                              1, max_blocks)},
      mailboxes_{device, 2 * sizeof(Mailbox) / sizeof(std::uint64_t)} {
  stream.fill(mailboxes_.data(), std::byte{0}, mailboxes_.bytes());
}

Count WholeStrip::most_rows() const { return Count{most_blocks_} * threads * most_rows_per_thread; }

void WholeStrip::factor(const Strip& strip) {
  if (strip.rows > most_rows() || strip.width > widest) throw std::length_error{"a strip is too large"};
  auto* const boxes = reinterpret_cast<Mailbox*>(mailboxes_.data());
  const auto blocks_for = [&](int rows_per_thread) {
    return static_cast<int>(divide_up(strip.rows, Count{threads} * rows_per_thread));
  };
  const auto launch = [&]<int Rows>() {
    constexpr int band = std::min(widest_band, values_per_thread / Rows);
    check(launch_together(whole_strip_kernel<band, Rows>, cooperative_, blocks_for(Rows), threads,
                          select(stream_), strip, boxes + turn_, boxes + (1 - turn_), last_words_));
    turn_ = 1 - turn_;
    last_words_ = blocks_for(Rows) * candidate_words(band);
  };
  // A short strip has little update to hide behind, so it spreads out to be quick.
  const int few = std::min(12, most_blocks_);
  if (blocks_for(1) <= few) {
    launch.operator()<1>();
  } else if (blocks_for(2) <= few) {
    launch.operator()<2>();
  } else if (blocks_for(4) <= std::min(64, most_blocks_)) {
    launch.operator()<4>();
  } else {
    launch.operator()<most_rows_per_thread>();
  }
}

}  // namespace shakedown::gpu
