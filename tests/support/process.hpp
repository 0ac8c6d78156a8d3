#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace shakedown::test {

struct Command {
  /// The program first. A bare name is looked for in the build folder, then on the PATH.
  std::vector<std::string> words;
  int processes = 0;  ///< above 0: under mpirun, on however few cores
  /// Added to ours, from which the variables that steer Shakedown are removed.
  std::map<std::string, std::string> environment;
  Path folder;  ///< to run in; by default a temporary one
};

struct Outcome {
  int status = 0;  ///< as a shell gives it: 128 plus the number of a fatal signal
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A command in the background. If it has not ended, the destructor ends it.
class Running {
 public:
  explicit Running(const Command& command);
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();

  [[nodiscard]] int pid() const { return pid_; }
  /// Throws if the command takes minutes.
  Outcome wait();

 private:
  bool has_ended();

  TempFolder scratch_;
  int pid_ = 0;
  std::optional<int> status_;
};

Outcome run(const Command& command);

/// Polls, and tells whether `condition` came true in time.
bool eventually(const std::function<bool()>& condition, double seconds = 60);

/// Whether the build has MPI and a launcher for it.
bool has_mpi();
/// Whether this machine has a GPU, and the build a back end for GPUs.
bool has_gpu();

}  // namespace shakedown::test
