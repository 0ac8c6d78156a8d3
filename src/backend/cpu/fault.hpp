#pragma once

#include <atomic>
#include <exception>
#include <mutex>

namespace shakedown::cpu {

/// The first failure of any stream in the process. Like an error in a GPU context it sticks: later steps are
/// dropped, and whatever waits for a stream or a peer throws it.
class Fault {
 public:
  void raise(const std::exception_ptr& cause) {
    std::call_once(once_, [&] {
      cause_ = cause;
      raised_ = true;
    });
  }

  [[nodiscard]] bool raised() const { return raised_; }

  void rethrow() const {
    if (raised()) std::rethrow_exception(cause_);
  }

 private:
  std::once_flag once_;
  std::exception_ptr cause_;
  std::atomic<bool> raised_ = false;
};

}  // namespace shakedown::cpu
