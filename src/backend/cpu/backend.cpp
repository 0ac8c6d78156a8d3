#include "backend/cpu/backend.hpp"

#include <algorithm>
#include <utility>

#include "backend/cpu/comm.hpp"
#include "backend/cpu/device.hpp"
#include "backend/cpu/network.hpp"
#include "backend/cpu/pairwise_channel.hpp"
#include "backend/cpu/transport.hpp"

namespace shakedown::cpu {
namespace {

/// A Seat without its device, which means nothing to another process.
struct Place {
  bool seated = false;
  int group = 0;
  int order = 0;
};

/// By rank of the job.
std::vector<Place> gather_places(World& world, std::span<const Seat> seats) {
  std::vector<Place> places(world.members() * seats.size());
  for (std::size_t slot = 0; slot < seats.size(); ++slot) {
    const Seat& seat = seats[slot];
    const auto all = world.all_gather(Place{seat.group.has_value(), seat.group.value_or(0), seat.order});
    for (std::size_t member = 0; member < all.size(); ++member) {
      places[(member * seats.size()) + slot] = all[member];
    }
  }
  return places;
}

/// The ranks of the job that sit in `group`, in its order.
std::vector<int> ranks_of(int group, const std::vector<Place>& places) {
  std::vector<int> ranks;
  for (int rank = 0; rank < std::ssize(places); ++rank) {
    if (places[rank].seated && places[rank].group == group) ranks.push_back(rank);
  }
  std::ranges::stable_sort(ranks, {}, [&](int rank) { return places[rank].order; });
  return ranks;
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(int process, const Stress& stress) : process_{process}, stress_{stress} {}

  [[nodiscard]] std::map<std::string, std::string> versions() const override { return network_versions(); }
  [[nodiscard]] std::optional<int> gpu_count() const override { return std::nullopt; }

  std::unique_ptr<Device> open(const DeviceRequest& request) override {
    constexpr std::uint64_t room = 1U << 20U;  // keeps the seeds of processes and devices apart
    Jitter jitter = stress_.jitter;
    jitter.seed = (((jitter.seed * room) + process_) * room) + devices_opened_++;
    return std::make_unique<CpuDevice>(request, jitter, fault_);
  }

  std::vector<std::unique_ptr<Comm>> connect(World& world, std::span<const Seat> seats,
                                             Waiting waiting) override {
    const std::vector<Place> places = gather_places(world, seats);
    const std::shared_ptr<Hub> hub = share_hub(world, static_cast<int>(seats.size()));
    const bool native = hub->network && hub->mailboxes.size() == 1;

    std::vector<std::unique_ptr<Comm>> comms;
    int job_rank = world.member() * static_cast<int>(seats.size());
    for (const Seat& seat : seats) {
      CommShape shape{.blocking = native && waiting == Waiting::spin};
      std::unique_ptr<Channel> channel;
      if (seat.group) {
        std::vector<int> ranks = ranks_of(*seat.group, places);
        shape.rank = static_cast<int>(std::ranges::find(ranks, job_rank) - ranks.begin());
        shape.size = static_cast<int>(ranks.size());
        const bool spins =
            waiting == Waiting::spin && !dynamic_cast<CpuDevice&>(*seat.device).oversubscribed();
        channel = make_pairwise_channel({hub, std::move(ranks), shape.rank, spins});
      }
      if (native) channel = hub->network->native_channel(seat, waiting, std::move(channel));
      comms.push_back(channel ? make_comm(std::move(channel), shape) : nullptr);
      ++job_rank;
    }
    return comms;
  }

  // Where a thread drives several ranks, calls only enqueue, and each rank's stream has its own thread.
  void group(const std::function<void()>& calls) override { calls(); }

 private:
  /// All members call. The first thread of each process makes the hub, and tells the others its address.
  std::shared_ptr<Hub> share_hub(World& world, int ranks_per_member) {
    const Position& at = world.position();
    std::shared_ptr<Hub> made;
    if (at.thread == 0) {
      const int ranks = at.threads * ranks_per_member;
      made = std::make_shared<Hub>();
      made->first_rank = at.process * ranks;
      made->mailboxes.resize(ranks);
      made->fault = fault_;
      if (at.processes > 1) made->network = join_network(ranks, stress_.longest_message);
    }
    if (at.threads == 1) return made;
    struct Address {
      const std::shared_ptr<Hub>* hub;
    };
    std::shared_ptr<Hub> hub = *world.all_gather(Address{&made})[world.member() - at.thread].hub;
    world.barrier();  // `made` must outlive the others' copying
    return hub;
  }

  int process_;
  Stress stress_;
  std::atomic<std::uint64_t> devices_opened_ = 0;
  std::shared_ptr<Fault> fault_ = std::make_shared<Fault>();
};

}  // namespace

std::unique_ptr<Backend> make_backend(const BackendOptions& options) { return make_backend(options, {}); }

std::unique_ptr<Backend> make_backend(const BackendOptions& options, const Stress& stress) {
  return std::make_unique<CpuBackend>(options.process.process, stress);
}

}  // namespace shakedown::cpu
