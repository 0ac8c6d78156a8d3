#include "backend/cpu/transport.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backend/cpu/poll_pacer.hpp"

namespace shakedown::cpu {
namespace {

using std::chrono::microseconds;

constexpr microseconds spin_before_sleep{200};
/// How often a sleeping rank looks whether another has failed.
constexpr microseconds fault_check_interval{50'000};

void ring(Mailbox& mailbox, const auto& change) {
  {
    const std::scoped_lock lock{mailbox.mutex};
    change();
    ++mailbox.rings;
  }
  mailbox.rung.notify_one();
}

}  // namespace

Transport::Transport(std::shared_ptr<Hub> hub, std::vector<int> job_ranks, int rank, bool spins)
    : hub_{std::move(hub)},
      job_ranks_{std::move(job_ranks)},
      rank_{rank},
      spins_{spins},
      wire_{hub_->network ? hub_->network->wire_for(job_ranks_.at(rank)) : nullptr} {}

bool Transport::is_near(int peer) const {
  const int slot = job_ranks_.at(peer) - hub_->first_rank;
  return slot >= 0 && slot < std::ssize(hub_->mailboxes);
}

Mailbox& Transport::mailbox(int peer) const { return hub_->mailboxes[job_ranks_[peer] - hub_->first_rank]; }

void Transport::transfer(std::span<const Send> sends, std::span<const Receive> receives,
                         const Reader& reader) {
  arrived_.clear();
  for (const Receive& receive : receives) {
    arrived_.push_back(is_near(receive.peer) ? nullptr : receive.data);
    if (!is_near(receive.peer)) wire_->start(Receive{receive.data, receive.bytes, job_ranks_[receive.peer]});
  }
  for (const Send& send : sends) {
    if (is_near(send.peer)) {
      offer(send);
    } else {
      wire_->start(Send{send.data, send.bytes, job_ranks_[send.peer]});
    }
  }

  wait_until([&] { return take_offers(receives, /*copy=*/!reader); });

  if (reader) {
    reader(arrived_);
    for (const Receive& receive : receives) {
      if (is_near(receive.peer)) give_back(receive.peer);
    }
  }
  wait_until([&own = mailbox(rank_)] {
    const std::scoped_lock lock{own.mutex};
    return own.lent == 0;
  });
}

/// Returns whether all have come. They are taken in any order, since one sender may be waiting for another
/// to be released.
bool Transport::take_offers(std::span<const Receive> receives, bool copy) {
  std::vector<int> awaited;  // peers with an earlier message outstanding: messages match in order
  for (std::size_t i = 0; i < receives.size(); ++i) {
    const Receive& receive = receives[i];
    if (arrived_[i] != nullptr || std::ranges::count(awaited, receive.peer) > 0) continue;
    arrived_[i] = take(receive);
    if (arrived_[i] == nullptr) {
      awaited.push_back(receive.peer);
    } else if (copy) {
      if (receive.data != arrived_[i]) std::memcpy(receive.data, arrived_[i], receive.bytes);
      give_back(receive.peer);
    }
  }
  return awaited.empty();
}

void Transport::offer(const Send& send) {
  {
    Mailbox& own = mailbox(rank_);
    const std::scoped_lock lock{own.mutex};
    ++own.lent;
  }
  Mailbox& theirs = mailbox(send.peer);
  ring(theirs, [&] { theirs.offers.push_back({send.data, send.bytes, job_ranks_[rank_]}); });
}

const void* Transport::take(const Receive& receive) {
  Mailbox& own = mailbox(rank_);
  const std::scoped_lock lock{own.mutex};
  const auto offer = std::ranges::find(own.offers, job_ranks_[receive.peer], &Send::peer);
  if (offer == own.offers.end()) return nullptr;
  if (offer->bytes != receive.bytes) {
    throw CommError{"rank {} sent {} bytes where rank {} expected {}", offer->peer, offer->bytes,
                    job_ranks_[rank_], receive.bytes};
  }
  const void* data = offer->data;
  own.offers.erase(offer);
  return data;
}

void Transport::give_back(int peer) {
  Mailbox& theirs = mailbox(peer);
  ring(theirs, [&] { --theirs.lent; });
}

/// Waits for the wire as well. `done` is asked again whenever the mailbox changes.
void Transport::wait_until(const std::function<bool()>& done) {
  if (wire_ && spins_ && hub_->mailboxes.size() == 1 && done()) return wire_->finish();

  Mailbox& own = mailbox(rank_);
  const Backoff backoff{spins_ ? spin_before_sleep : microseconds::zero()};
  PollPacer pacer{spin_before_sleep};
  unsigned seen = own.rings;
  bool near_done = done();
  for (;;) {
    const bool far_done = !wire_ || pacer.poll([&] { return wire_->finished(); });
    if (const unsigned rings = own.rings; rings != seen) {
      seen = rings;
      near_done = done();
    }
    if (near_done && far_done) return;
    hub_->fault->rethrow();

    const Backoff::Seconds pause = far_done ? backoff.pause() : pacer.take_pause();
    if (pause == Backoff::Seconds::zero()) continue;
    std::unique_lock lock{own.mutex};
    own.rung.wait_for(lock, far_done ? fault_check_interval : pause, [&] { return own.rings != seen; });
  }
}

}  // namespace shakedown::cpu
