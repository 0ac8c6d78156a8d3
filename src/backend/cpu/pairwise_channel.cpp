#include "backend/cpu/pairwise_channel.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "backend/cpu/arithmetic.hpp"

namespace shakedown::cpu {
namespace {

/// Up to here a reduction takes one round, with each receiver doing all the arithmetic.
constexpr Count short_reduction = 4 * kibibyte;
/// Bounds the memory in which the contributions of other processes land.
constexpr Count reduction_round = 32 * mebibyte;

struct Range {
  Count start = 0;
  Count count = 0;
};

bool overlap(const Send& send, const Receive& receive) {
  const std::less<> before;
  return before(send.data, advance(receive.data, receive.bytes)) &&
         before(receive.data, advance(send.data, send.bytes));
}

class PairwiseChannel final : public Channel {
 public:
  explicit PairwiseChannel(Transport transport)
      : transport_{std::move(transport)}, rank_{transport_.rank()}, size_{transport_.size()} {}

  void all_reduce(const Operands& data, ReduceOp op) override {
    if (bytes_of(data) > short_reduction) return reduce_in_slices(data, op, std::nullopt);
    // Peers are still reading the input, which may be the output's memory.
    void* result = result_.reserve(bytes_of(data));
    reduce_ranges(data, result, op, [&](int /*owner*/) { return Range{0, data.count}; });
    std::memcpy(data.recv, result, bytes_of(data));
  }

  void reduce(const Operands& data, ReduceOp op, int root) override {
    if (bytes_of(data) > short_reduction) return reduce_in_slices(data, op, root);
    reduce_ranges(data, data.recv, op, [&](int owner) { return Range{0, owner == root ? data.count : 0}; });
  }

  void reduce_scatter(const Operands& data, ReduceOp op) override {
    const Count most = std::max<Count>(reduction_round / size_ / size_of(data.type), 1);
    for (Count start = 0; start < data.count; start += most) {
      const Count count = std::min(most, data.count - start);
      reduce_ranges(data, part_of(data, start, count).recv, op,
                    [&](int owner) { return Range{(owner * data.count) + start, count}; });
    }
  }

  void broadcast(const Operands& data, int root) override {
    if (rank_ == root) send_to_all(data, 0);
    receive(data.recv, bytes_of(data), root);
    flush();
  }

  void all_gather(const Operands& data) override {
    send_to_all(data, 0);
    receive_from_all(data);
    flush();
  }

  void all_to_all(const Operands& data) override {
    send_to_all(data, bytes_of(data));
    receive_from_all(data);
    if (data.send == data.recv) stage_sends();
    flush();
  }

  void gather(const Operands& data, int root) override {
    send(data.send, bytes_of(data), root);
    if (rank_ == root) receive_from_all(data);
    flush();
  }

  void scatter(const Operands& data, int root) override {
    if (rank_ == root) send_to_all(data, bytes_of(data));
    receive(data.recv, bytes_of(data), root);
    flush();
  }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives) override {
    for (const Send& one : sends) send(one.data, one.bytes, one.peer);
    for (const Receive& one : receives) receive(one.data, one.bytes, one.peer);
    const auto overwritten = [&](const Send& one) {
      return std::ranges::any_of(receives_, [&](const Receive& other) { return overlap(one, other); });
    };
    if (std::ranges::any_of(sends_, overwritten)) stage_sends();
    flush();
  }

 private:
  void send(const void* data, Count bytes, int peer) {
    if (bytes > 0) sends_.push_back({data, bytes, peer});
  }
  void receive(void* data, Count bytes, int peer) {
    if (bytes > 0) receives_.push_back({data, bytes, peer});
  }
  void flush(const Transport::Reader& reader = {}) {
    transport_.transfer(sends_, receives_, reader);
    sends_.clear();
    receives_.clear();
  }

  // Each rank starts with itself, so that they do not all turn to the same peer at once.
  void send_to_all(const Operands& data, Count stride) {
    for (int step = 0; step < size_; ++step) {
      const int peer = (rank_ + size_ - step) % size_;
      send(advance(data.send, peer * stride), bytes_of(data), peer);
    }
  }
  void receive_from_all(const Operands& data) {
    for (int step = 0; step < size_; ++step) {
      const int peer = (rank_ + step) % size_;
      receive(advance(data.recv, peer * bytes_of(data)), bytes_of(data), peer);
    }
  }

  /// Sends copies, because the originals are about to be overwritten.
  void stage_sends() {
    Count total = 0;
    for (const Send& one : sends_) total += one.bytes;
    void* copy = landing_.reserve(total);
    for (Send& one : sends_) {
      one.data = std::memcpy(copy, one.data, one.bytes);
      copy = advance(copy, one.bytes);
    }
  }

  /// Each rank reduces its own range of everyone's input into `result`.
  void reduce_ranges(const Operands& data, void* result, ReduceOp op, const auto& range_of) {
    const Count element = size_of(data.type);
    const Count count = range_of(rank_).count;
    for (int peer = 0; peer < size_; ++peer) {
      const Range theirs = range_of(peer);
      send(advance(data.send, theirs.start * element), theirs.count * element, peer);
      void* landing = transport_.is_near(peer) ? nullptr : landing_.reserve(size_ * count * element);
      receive(advance(landing, peer * count * element), count * element, peer);
    }
    flush([&](std::span<const void* const> inputs) { combine(result, inputs, count, data.type, op); });
  }

  /// Each rank reduces a slice, and hands it to `root`, or if there is none to all.
  void reduce_in_slices(const Operands& whole, ReduceOp op, std::optional<int> root) {
    const Count element = size_of(whole.type);
    const Count most = reduction_round / element;
    const bool receives = root.value_or(rank_) == rank_;
    for (Count start = 0; start < whole.count; start += most) {
      const Operands data = part_of(whole, start, std::min(most, whole.count - start));
      const auto slice_of = [&](int owner) {
        const Count first = data.count * owner / size_;
        return Range{first, (data.count * (owner + 1) / size_) - first};
      };
      const Range own = slice_of(rank_);
      void* result =
          receives ? advance(data.recv, own.start * element) : result_.reserve(own.count * element);
      reduce_ranges(data, result, op, slice_of);

      for (int step = 1; step < size_; ++step) {
        const int peer = (rank_ + step) % size_;
        const Range theirs = slice_of(peer);
        if (root.value_or(peer) == peer) send(result, own.count * element, peer);
        if (receives) receive(advance(data.recv, theirs.start * element), theirs.count * element, peer);
      }
      flush();
    }
  }

  Transport transport_;
  int rank_;
  int size_;
  std::vector<Send> sends_;
  std::vector<Receive> receives_;
  Scratch landing_;
  Scratch result_;
};

}  // namespace

std::unique_ptr<Channel> make_pairwise_channel(Transport transport) {
  return std::make_unique<PairwiseChannel>(std::move(transport));
}

}  // namespace shakedown::cpu
