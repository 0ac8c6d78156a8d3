#include "backend/cpu/comm.hpp"

#include <algorithm>
#include <array>
#include <typeinfo>
#include <utility>
#include <vector>

#include "backend/cpu/arithmetic.hpp"
#include "backend/cpu/stream.hpp"

namespace shakedown::cpu {
namespace {

/// Bounds the memory that holds inputs after their multiplication.
constexpr Count scaled_piece = 16 * mebibyte;

constexpr bool is_plain(ReduceOp op) { return op != ReduceOp::avg && op != ReduceOp::mulsum; }

/// NCCL's avg and mulsum, as sums: mulsum multiplies each input by its rank's scalar, and so does a
/// floating-point avg, by 1/n; an integer avg divides the sum.
class Reducer {
 public:
  Reducer(std::unique_ptr<Channel> channel, int size) : channel_{std::move(channel)}, size_{size} {}

  [[nodiscard]] Channel& channel() const { return *channel_; }

  /// The input holds `blocks` times as many elements as the output. `call` makes the plain reduction.
  void run(const Operands& data, const Reduction& reduction, int blocks, bool receives, const auto& call) {
    if (is_plain(reduction.op)) return call(data, reduction.op);
    const bool average = reduction.op == ReduceOp::avg;
    if (average && is_integer(data.type)) {
      call(data, ReduceOp::sum);
      if (receives) divide(data.recv, data.count, data.type, size_);
      return;
    }

    const std::uint64_t scalar = average ? reciprocal_bits(data.type, size_) : reduction.scalar_bits;
    const Count most = std::max<Count>(scaled_piece / blocks / size_of(data.type), 1);
    for (Count start = 0; start < data.count; start += most) {
      Operands piece = part_of(data, start, std::min(most, data.count - start));
      void* scaled = scaled_.reserve(blocks * bytes_of(piece));
      for (int block = 0; block < blocks; ++block) {
        multiply(advance(scaled, block * bytes_of(piece)), advance(piece.send, block * bytes_of(data)),
                 piece.count, piece.type, scalar);
      }
      piece.send = scaled;
      call(piece, ReduceOp::sum);
    }
  }

 private:
  std::unique_ptr<Channel> channel_;
  int size_;
  Scratch scaled_;
};

class CpuComm final : public Comm {
 public:
  CpuComm(std::unique_ptr<Channel> channel, CommShape shape)
      : shape_{shape}, reducer_{std::make_shared<Reducer>(std::move(channel), shape.size)} {}

  [[nodiscard]] int rank() const override { return shape_.rank; }
  [[nodiscard]] int size() const override { return shape_.size; }
  [[nodiscard]] bool calls_wait() const override { return shape_.blocking; }

  void all_reduce(const Operands& data, const Reduction& reduction, Stream& stream) override {
    if (is_plain(reduction.op) && reduction.bias == nullptr)
      return plain(&Channel::all_reduce, stream, data, reduction.op);
    enqueue(data.count, stream, [=](Reducer& reducer) {
      reducer.run(data, reduction, 1, true,
                  [&](const Operands& part, ReduceOp op) { reducer.channel().all_reduce(part, op); });
      if (reduction.bias == nullptr) return;
      combine(data.recv, std::array<const void*, 2>{data.recv, reduction.bias}, data.count, data.type,
              reduction.op);
    });
  }

  void reduce(const Operands& data, const Reduction& reduction, int root, Stream& stream) override {
    if (is_plain(reduction.op)) return plain(&Channel::reduce, stream, data, reduction.op, root);
    enqueue(data.count, stream, [=, receives = rank() == root](Reducer& reducer) {
      reducer.run(data, reduction, 1, receives,
                  [&](const Operands& part, ReduceOp op) { reducer.channel().reduce(part, op, root); });
    });
  }

  void reduce_scatter(const Operands& data, const Reduction& reduction, Stream& stream) override {
    if (is_plain(reduction.op)) return plain(&Channel::reduce_scatter, stream, data, reduction.op);
    enqueue(data.count, stream, [=, blocks = size()](Reducer& reducer) {
      reducer.run(data, reduction, blocks, true,
                  [&](const Operands& part, ReduceOp op) { reducer.channel().reduce_scatter(part, op); });
    });
  }

  void broadcast(const Operands& data, int root, Stream& stream) override {
    plain(&Channel::broadcast, stream, data, root);
  }
  void all_gather(const Operands& data, Stream& stream) override {
    plain(&Channel::all_gather, stream, data);
  }
  void all_to_all(const Operands& data, Stream& stream) override {
    plain(&Channel::all_to_all, stream, data);
  }
  void gather(const Operands& data, int root, Stream& stream) override {
    plain(&Channel::gather, stream, data, root);
  }
  void scatter(const Operands& data, int root, Stream& stream) override {
    plain(&Channel::scatter, stream, data, root);
  }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives, Stream& stream) override {
    if (shape_.blocking) return channel_after(stream).exchange(sends, receives);
    enqueue(
        std::ssize(sends) + std::ssize(receives), stream,
        [out = std::vector(sends.begin(), sends.end()), in = std::vector(receives.begin(), receives.end())](
            const Reducer& reducer) { reducer.channel().exchange(out, in); });
  }

 private:
  /// One call of the channel, and nothing else.
  void plain(auto call, Stream& stream, const Operands& data, auto... more) {
    if (shape_.blocking && data.count > 0) return (channel_after(stream).*call)(data, more...);
    enqueue(data.count, stream, [=](const Reducer& reducer) { (reducer.channel().*call)(data, more...); });
  }

  /// Kept out of line, since its stack frame would cost a plain call several nanoseconds.
  [[gnu::noinline]] void enqueue(Count amount, Stream& stream, auto work) {
    if (amount == 0) return;
    if (shape_.blocking) {
      own(stream).catch_up();
      return work(*reducer_);
    }
    // The step shares the channel, so that a communicator may be dropped while its calls are queued.
    stream.call([reducer = reducer_, owned = std::move(work)] { owned(*reducer); });
  }

  Channel& channel_after(Stream& stream) {
    own(stream).catch_up();
    return channel_;
  }

  /// The class is final, so this is what dynamic_cast would find out, without its call into the C++ runtime.
  static CpuStream& own(Stream& stream) {
    if (typeid(stream) != typeid(CpuStream)) throw std::bad_cast{};
    return static_cast<CpuStream&>(stream);  // NOLINT(*-static-cast-downcast)
  }

  CommShape shape_;
  std::shared_ptr<Reducer> reducer_;
  Channel& channel_ = reducer_->channel();
};

}  // namespace

std::unique_ptr<Comm> make_comm(std::unique_ptr<Channel> channel, CommShape shape) {
  return std::make_unique<CpuComm>(std::move(channel), shape);
}

}  // namespace shakedown::cpu
