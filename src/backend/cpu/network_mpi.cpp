#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cpu/mpi_channel.hpp"
#include "backend/cpu/network.hpp"
#include "mpi/calls.hpp"

namespace shakedown::cpu {
namespace {

struct Layout {
  int ranks_per_process = 1;
  Count longest_message = 0;
};

class MpiWire final : public Wire {
 public:
  MpiWire(MPI_Comm job, Layout layout, int job_rank) : job_{job}, layout_{layout}, me_{job_rank} {}

  void start(const Send& send) override {
    for (Count at = 0; at < send.bytes; at += layout_.longest_message) {
      mpi::check(MPI_Isend(advance(send.data, at), piece(send.bytes - at), MPI_BYTE, process_of(send.peer),
                           tag(me_, send.peer), job_, &requests_.emplace_back()));
    }
  }

  void start(const Receive& receive) override {
    for (Count at = 0; at < receive.bytes; at += layout_.longest_message) {
      mpi::check(MPI_Irecv(advance(receive.data, at), piece(receive.bytes - at), MPI_BYTE,
                           process_of(receive.peer), tag(receive.peer, me_), job_,
                           &requests_.emplace_back()));
    }
  }

  bool finished() override {
    if (!requests_.empty() && mpi::test(requests_)) requests_.clear();
    return requests_.empty();
  }

  void finish() override {
    mpi::check(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
    requests_.clear();
  }

 private:
  [[nodiscard]] int piece(Count left) const {
    return static_cast<int>(std::min(left, layout_.longest_message));
  }
  [[nodiscard]] int process_of(int rank) const { return rank / layout_.ranks_per_process; }
  /// Tells apart the pairs of ranks between the same two processes.
  [[nodiscard]] int tag(int from, int to) const {
    const int ranks = layout_.ranks_per_process;
    return (from % ranks * ranks) + (to % ranks);
  }

  MPI_Comm job_;
  Layout layout_;
  int me_;
  std::vector<MPI_Request> requests_;
};

class MpiNetwork final : public Network {
 public:
  explicit MpiNetwork(Layout layout) : layout_{layout} {}

  std::unique_ptr<Wire> wire_for(int job_rank) override {
    return std::make_unique<MpiWire>(job_.get(), layout_, job_rank);
  }

  std::unique_ptr<Channel> native_channel(const Seat& seat, Waiting waiting,
                                          std::unique_ptr<Channel> oversized) override {
    auto group = mpi::Communicator::split(seat.group.value_or(MPI_UNDEFINED), seat.order);
    if (!seat.group) return nullptr;
    return make_mpi_channel(std::move(group), waiting, layout_.longest_message, std::move(oversized));
  }

 private:
  Layout layout_;
  mpi::Communicator job_ = mpi::Communicator::of_job();
};

}  // namespace

std::unique_ptr<Network> join_network(int ranks_per_process, Count longest_message) {
  return std::make_unique<MpiNetwork>(Layout{ranks_per_process, longest_message});
}

std::map<std::string, std::string> network_versions() { return {{"MPI", mpi::library_version()}}; }

}  // namespace shakedown::cpu
