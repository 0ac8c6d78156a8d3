#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"

namespace shakedown {

/// Where a thread stands in the job. Every process runs the same number of threads.
struct Position {
  int process = 0;
  int processes = 1;
  int thread = 0;
  int threads = 1;
  int local_process = 0;  ///< among the processes of this host
  int local_processes = 1;
};

/// A failure that every member throws at the same point, so that the job unwinds and reports it once.
class SharedError : public Error {
 public:
  explicit SharedError(const Error& cause) : Error{cause} {}
};

/// One thread's view of the job. Its members are the measuring threads of all processes; each drives one
/// rank or several. It carries small host messages only: bulk data goes through Comm.
class World {
 public:
  virtual ~World() = default;

  [[nodiscard]] virtual const Position& position() const = 0;
  [[nodiscard]] int member() const { return position().process * position().threads + position().thread; }
  [[nodiscard]] int members() const { return position().processes * position().threads; }
  /// The one member that prints and keeps the record.
  [[nodiscard]] bool leads() const { return member() == 0; }

  /// All members call.
  virtual void barrier() = 0;
  /// All members call, with any number of bytes each. Returns them in member order.
  virtual std::vector<std::string> all_gather_bytes(std::string_view mine) = 0;

  /// Restarts this member's no-progress deadline, and names what it does next. Cheap enough for every
  /// step of a loop.
  virtual void progress(std::string_view phase) = 0;
  /// Reports a failure of this member alone, saves the record and ends every process of the job.
  [[noreturn]] virtual void abort(const Error& error) = 0;

  /// All members call.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  std::vector<T> all_gather(const T& mine) {
    std::string bytes(sizeof(T), '\0');
    std::memcpy(bytes.data(), &mine, sizeof(T));
    std::vector<T> all;
    for (const std::string& theirs : all_gather_bytes(bytes)) {
      T value{};
      std::memcpy(&value, theirs.data(), sizeof(T));
      all.push_back(value);
    }
    return all;
  }

  /// All members call, with any number of values each. Returns them end to end, in member order.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  std::vector<T> concatenate(const std::vector<T>& mine) {
    std::string bytes(mine.size() * sizeof(T), '\0');
    if (!mine.empty()) std::memcpy(bytes.data(), mine.data(), bytes.size());
    std::vector<T> all;
    for (const std::string& theirs : all_gather_bytes(bytes)) {
      for (std::size_t at = 0; at < theirs.size(); at += sizeof(T)) {
        std::memcpy(&all.emplace_back(), &theirs[at], sizeof(T));
      }
    }
    return all;
  }

  /// All members call. Runs `local_step`, which must not communicate; if it throws on any member, all
  /// throw the first such failure as a SharedError.
  void together(const std::function<void()>& local_step);

  /// Runs `step`, and aborts the job if it throws anything but a SharedError. For code that peers wait on:
  /// unwinding out of it would block in a destructor, behind a collective that can never finish.
  void abort_on_error(const std::function<void()>& step);
};

}  // namespace shakedown
