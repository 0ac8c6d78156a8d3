#include "backend/cpu/mpi_channel.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backend/cpu/mpi_reduction.hpp"
#include "backend/cpu/poll_pacer.hpp"

namespace shakedown::cpu {
namespace {

constexpr std::chrono::microseconds spin_on_request{30};
constexpr Count widest_element = size_of(DataType::float64);

void wait_at_a_pace(MPI_Request& request) {
  PollPacer pacer{spin_on_request};
  while (!pacer.poll([&] { return mpi::test({&request, 1}); }))
    std::this_thread::sleep_for(pacer.take_pause());
}

class MpiChannel final : public Channel {
 public:
  MpiChannel(mpi::Communicator group, Waiting waiting, Count longest_message,
             std::unique_ptr<Channel> pairwise)
      : group_{std::move(group)},
        rank_{group_.rank()},
        size_{group_.size()},
        waiting_{waiting},
        longest_message_{longest_message},
        pairwise_{std::move(pairwise)} {}

  void all_reduce(const Operands& data, ReduceOp op) override {
    const MpiReduction how = reductions_.get(data.type, op);
    in_pieces(data, [&](const Operands& piece, int count) {
      run(MPI_Allreduce, MPI_Iallreduce, source(piece.send, piece.recv), piece.recv, count, how.type, how.op);
    });
  }

  void reduce(const Operands& data, ReduceOp op, int root) override {
    const MpiReduction how = reductions_.get(data.type, op);
    in_pieces(data, [&](const Operands& piece, int count) {
      const void* send = rank_ == root ? source(piece.send, piece.recv) : piece.send;
#ifdef MPICH
      // MPICH 4.0 takes MPI_IN_PLACE for an address at any root but the first.
      if (send == MPI_IN_PLACE && root != 0)
        send = std::memcpy(scratch_.reserve(bytes_of(piece)), piece.send, bytes_of(piece));
#endif
      run(MPI_Reduce, MPI_Ireduce, send, rank_ == root ? piece.recv : nullptr, count, how.type, how.op, root);
    });
  }

  void reduce_scatter(const Operands& data, ReduceOp op) override {
    if (oversized(data)) return pairwise_->reduce_scatter(data, op);
    const MpiReduction how = reductions_.get(data.type, op);
    // MPI's in-place form would put the result in the first block, and not in this rank's own.
    const bool in_place = data.recv == own_block(data.send, data);
    void* result = in_place ? scratch_.reserve(bytes_of(data)) : data.recv;
    run(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, data.send, result, static_cast<int>(data.count),
        how.type, how.op);
    if (in_place) std::memcpy(data.recv, result, bytes_of(data));
  }

  void broadcast(const Operands& data, int root) override {
    if (rank_ == root && data.send != data.recv) std::memcpy(data.recv, data.send, bytes_of(data));
    in_pieces(data, [&](const Operands& piece, int /*count*/) {
      run(MPI_Bcast, MPI_Ibcast, piece.recv, block(piece), MPI_BYTE, root);
    });
  }

  void all_gather(const Operands& data) override {
    if (oversized(data)) return pairwise_->all_gather(data);
    run(MPI_Allgather, MPI_Iallgather, source(data.send, own_block(data.recv, data)), block(data), MPI_BYTE,
        data.recv, block(data), MPI_BYTE);
  }

  void all_to_all(const Operands& data) override {
    if (oversized(data)) return pairwise_->all_to_all(data);
    run(MPI_Alltoall, MPI_Ialltoall, source(data.send, data.recv), block(data), MPI_BYTE, data.recv,
        block(data), MPI_BYTE);
  }

  void gather(const Operands& data, int root) override {
    if (oversized(data)) return pairwise_->gather(data, root);
    const void* send = rank_ == root ? source(data.send, own_block(data.recv, data)) : data.send;
    run(MPI_Gather, MPI_Igather, send, block(data), MPI_BYTE, data.recv, block(data), MPI_BYTE, root);
  }

  void scatter(const Operands& data, int root) override {
    if (oversized(data)) return pairwise_->scatter(data, root);
    void* recv = rank_ == root && data.recv == own_block(data.send, data) ? MPI_IN_PLACE : data.recv;
    run(MPI_Scatter, MPI_Iscatter, data.send, block(data), MPI_BYTE, recv, block(data), MPI_BYTE, root);
  }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives) override {
    pairwise_->exchange(sends, receives);
  }

 private:
  static int block(const Operands& data) { return static_cast<int>(bytes_of(data)); }
  static const void* source(const void* send, const void* in_place_at) {
    return send == in_place_at ? MPI_IN_PLACE : send;
  }
  [[nodiscard]] const void* own_block(const void* blocks, const Operands& data) const {
    return advance(blocks, rank_ * bytes_of(data));
  }
  /// Libraries count the blocks of all ranks together in an int.
  [[nodiscard]] bool oversized(const Operands& data) const {
    return bytes_of(data) * size_ > longest_message_;
  }

  void in_pieces(const Operands& data, const auto& call) const {
    if (data.count * widest_element <= longest_message_) return call(data, static_cast<int>(data.count));
    in_several_pieces(data, call);
  }

  /// Kept out of line, since its stack frame would cost a small call several nanoseconds.
  [[gnu::noinline]] void in_several_pieces(const Operands& data, const auto& call) const {
    const Count most = longest_message_ / size_of(data.type);
    for (Count start = 0; start < data.count; start += most) {
      const Count count = std::min(most, data.count - start);
      call(part_of(data, start, count), static_cast<int>(count));
    }
  }

  void run(auto blocking, auto starting, auto... arguments) const {
    if (waiting_ == Waiting::spin) return mpi::check(blocking(arguments..., group_.get()));
    MPI_Request request = MPI_REQUEST_NULL;
    mpi::check(starting(arguments..., group_.get(), &request));
    wait_at_a_pace(request);
  }

  mpi::Communicator group_;
  int rank_;
  int size_;
  Waiting waiting_;
  Count longest_message_;
  std::unique_ptr<Channel> pairwise_;
  MpiReductions reductions_;
  Scratch scratch_;
};

}  // namespace

std::unique_ptr<Channel> make_mpi_channel(mpi::Communicator group, Waiting waiting, Count longest_message,
                                          std::unique_ptr<Channel> pairwise) {
  return std::make_unique<MpiChannel>(std::move(group), waiting, longest_message, std::move(pairwise));
}

}  // namespace shakedown::cpu
