#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "backend/cpu/fault.hpp"
#include "platform/device.hpp"

namespace shakedown::cpu {

/// Holds steps back at random, so that a missing wait between streams shows.
struct Jitter {
  std::uint64_t seed = 0;
  std::chrono::microseconds longest{0};  ///< zero: no delays
};

/// A thread with a queue.
class CpuStream final : public Stream {
 public:
  using Step = std::function<void()>;

  CpuStream(Priority priority, Jitter jitter, std::shared_ptr<Fault> fault);
  CpuStream(const CpuStream&) = delete;
  CpuStream& operator=(const CpuStream&) = delete;
  /// Finishes the queue first.
  ~CpuStream() override;

  void copy(void* to, const void* from, Count bytes) override;
  void fill(void* to, std::byte value, Count bytes) override;
  /// On this back end `step` may throw; see Fault.
  void call(Step step) override;
  void record(Event& event) override;
  void wait(const Event& event) override;
  void synchronize() override;

  /// synchronize(), at the cost of two loads where there is nothing to wait for. What the caller does next is
  /// in the stream's order.
  void catch_up() {
    if (busy_.load(std::memory_order_acquire) || fault_->raised()) synchronize();
  }

 private:
  struct Task {
    Step step;
    bool despite_fault = false;
  };

  void enqueue(Task task);
  void serve();
  void run_queue(std::unique_lock<std::mutex>& lock);
  void run(const Task& task);

  Priority priority_;
  std::shared_ptr<Fault> fault_;
  std::chrono::microseconds longest_delay_;
  std::minstd_rand random_;

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable work_done_;
  std::vector<Task> queue_;
  std::vector<Task> batch_;  ///< belongs to the thread that set `running_`
  bool running_ = false;
  bool closing_ = false;
  std::atomic<bool> busy_ = false;  ///< something is queued or running; written under the lock
  std::thread thread_;
};

std::unique_ptr<Event> make_event(std::shared_ptr<Fault> fault);

}  // namespace shakedown::cpu
