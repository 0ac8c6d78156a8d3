#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "backend/cpu/channel.hpp"
#include "backend/cpu/fault.hpp"
#include "backend/cpu/network.hpp"

namespace shakedown::cpu {

/// Where the other ranks of a process leave word for one of them. Data never passes through it: a receiver
/// reads straight from the sender's buffer.
struct Mailbox {
  std::mutex mutex;
  std::condition_variable rung;
  std::atomic<unsigned> rings = 0;
  std::vector<Send> offers;  ///< oldest first; `peer` is the sender's rank in the job
  int lent = 0;              ///< the owner's offers that are still being read
};

/// What the ranks of a process share, for the communicators that one connect() makes.
struct Hub {
  int first_rank = 0;  ///< of the job
  std::deque<Mailbox> mailboxes;
  std::unique_ptr<Network> network;  ///< null in a job of one process
  std::shared_ptr<Fault> fault;
};

/// One rank's point-to-point messages: through memory inside the process, and through the network beyond.
class Transport {
 public:
  /// Given the data of each receive, in order.
  using Reader = std::function<void(std::span<const void* const>)>;

  /// `job_ranks` lists the group. A rank that `spins` keeps its core while it waits, for a while.
  Transport(std::shared_ptr<Hub> hub, std::vector<int> job_ranks, int rank, bool spins);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(job_ranks_.size()); }
  [[nodiscard]] bool is_near(int peer) const;

  /// Blocks until all are done. No message is empty. With a `reader`, a near peer's message is not copied:
  /// the reader sees it in the sender's buffer, and its Receive needs no memory.
  void transfer(std::span<const Send> sends, std::span<const Receive> receives, const Reader& reader = {});

 private:
  [[nodiscard]] Mailbox& mailbox(int peer) const;
  void offer(const Send& send);
  bool take_offers(std::span<const Receive> receives, bool copy);
  [[nodiscard]] const void* take(const Receive& receive);
  void give_back(int peer);
  void wait_until(const std::function<bool()>& done);

  std::shared_ptr<Hub> hub_;
  std::vector<int> job_ranks_;
  int rank_;
  bool spins_;
  std::unique_ptr<Wire> wire_;
  std::vector<const void*> arrived_;
};

}  // namespace shakedown::cpu
