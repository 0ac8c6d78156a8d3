#pragma once

// What the job's host messages and the CPU back end both need of MPI.

#include <mpi.h>

#include <source_location>
#include <span>
#include <string>

namespace shakedown::mpi {

/// Throws a CommError that names the failing line.
[[noreturn]] void fail(int status, std::source_location at);

inline void check(int status, std::source_location at = std::source_location::current()) {
  if (status != MPI_SUCCESS) fail(status, at);
}

/// Makes progress on `requests`, and tells whether all have finished.
bool test(std::span<MPI_Request> requests);

/// Needs no MPI_Init.
std::string library_version();

/// Owns a communicator. Errors on it are returned, not fatal.
class Communicator {
 public:
  /// Each of these is called by all processes of the job.
  static Communicator of_job();
  static Communicator of_host();
  /// A `colour` of MPI_UNDEFINED gives a null communicator.
  static Communicator split(int colour, int key);

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  Communicator(Communicator&& other) noexcept;
  Communicator& operator=(Communicator&&) = delete;
  ~Communicator();

  [[nodiscard]] MPI_Comm get() const { return handle_; }
  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

 private:
  Communicator() = default;

  MPI_Comm handle_ = MPI_COMM_NULL;
};

}  // namespace shakedown::mpi
