#include "world/call_watch.hpp"

#include <utility>

namespace shakedown::world {
namespace {

class CommWatch final : public CommHook {
 public:
  CommWatch(MemberLog& log, CommunicatorId communicator, int job_rank)
      : log_{log}, issued_{log.track(communicator)}, job_rank_{job_rank} {}

  void before(const CommCall& call) override {
    // Ranks make the same collectives, so those counts can be compared; exchanges differ by rank.
    if (call.collective) issued_->store(++collectives_, std::memory_order_relaxed);
    log_.enter(job_rank_);
  }
  void after(const CommCall& /*call*/) override { log_.leave(); }

 private:
  MemberLog& log_;
  std::shared_ptr<std::atomic<Count>> issued_;
  Count collectives_ = 0;
  int job_rank_;
};

}  // namespace

CallWatch::CallWatch(MemberLog& log, std::function<void(double)> first_connected)
    : log_{log}, first_connected_{std::move(first_connected)} {}

std::vector<std::unique_ptr<CommHook>> CallWatch::connected(World& world, std::span<const Seat> seats,
                                                            std::span<const std::unique_ptr<Comm>> /*comms*/,
                                                            double seconds) {
  if (++connects_ == 1) first_connected_(seconds);
  std::vector<std::unique_ptr<CommHook>> hooks;
  int job_rank = world.member() * static_cast<int>(seats.size());
  for (const Seat& seat : seats) {
    hooks.push_back(seat.group
                        ? std::make_unique<CommWatch>(log_, CommunicatorId{connects_, *seat.group}, job_rank)
                        : nullptr);
    ++job_rank;
  }
  return hooks;
}

void CallWatch::group(Backend& inner, const std::function<void()>& calls) {
  inner.group([&calls, this] {
    calls();
    log_.enter(std::nullopt);  // the library does its work as the group ends
  });
  log_.leave();
}

}  // namespace shakedown::world
