#include "support/process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <ostream>
#include <thread>

#include "base/error.hpp"
#include "base/units.hpp"

namespace shakedown::test {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr std::string_view mpiexec = SHAKEDOWN_MPIEXEC;
constexpr double longest_command = 240;

Variables environment_for(const Command& command) {
  Variables variables = command.environment;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    // A test is a job of its own, even where the suite itself runs in a step of Slurm's.
    if (std::ranges::any_of(std::array{"SHAKEDOWN_", "NCCL_TESTS_", "SLURM_", "PMI"},
                            [&](const char* prefix) { return setting.starts_with(prefix); })) {
      continue;
    }
    const std::size_t equals = setting.find('=');
    variables.emplace(setting.substr(0, equals), setting.substr(equals + 1));
  }
  if (command.processes == 0) return variables;
  variables.insert({{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                    {"OMPI_MCA_mpi_yield_when_idle", "1"},
                    // Probing for networks takes longer than most tests.
                    {"OMPI_MCA_pml", "ob1"},
                    {"OMPI_MCA_btl", "self,vader"},
                    {"HWLOC_COMPONENTS", "-opencl,-gl,-pci,-linuxio"},
                    // MPI libraries never free all they take.
                    {"LSAN_OPTIONS", "detect_leaks=0"}});
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& one : strings) pointers.push_back(one.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit status " << outcome.status << "\n--- stdout\n"
                << outcome.out << "--- stderr\n"
                << outcome.err;
}

Running::Running(const Command& command) {
  // The shell sets up the folder and the streams, and then becomes the program, which keeps its pid.
  std::vector<std::string> words{
      "/bin/sh",
      "-c",
      R"(cd "$1" && to=$2 && shift 2 && exec "$@" </dev/null >"$to/.out" 2>"$to/.err")",
      "sh",
      command.folder.empty() ? scratch_.path() : command.folder,
      scratch_.path()};
  if (command.processes > 0)
    words.insert(words.end(), {std::string{mpiexec}, "-n", text("{}", command.processes)});
  const Path own = built(command.words.at(0));
  words.push_back(is_regular_file(own) ? own.string() : command.words.front());
  words.insert(words.end(), command.words.begin() + 1, command.words.end());

  std::vector<std::string> settings;
  for (const auto& [name, value] : environment_for(command)) settings.push_back(text("{}={}", name, value));

  // A suite started in the background inherits SIGINT as ignored.
  posix_spawnattr_t attributes;
  sigset_t all;
  const bool started = posix_spawnattr_init(&attributes) == 0 && sigfillset(&all) == 0 &&
                       posix_spawnattr_setsigdefault(&attributes, &all) == 0 &&
                       posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF) == 0 &&
                       posix_spawn(&pid_, "/bin/sh", nullptr, &attributes, pointers_to(words).data(),
                                   pointers_to(settings).data()) == 0;
  if (posix_spawnattr_destroy(&attributes) != 0 || !started)
    throw InternalError{"cannot start {}", own.string()};
}

Running::~Running() {
  // SIGTERM comes first, so that mpirun takes its processes along.
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (!has_ended() && kill(pid_, signal) == 0) eventually([&] { return has_ended(); }, 10);
  }
}

bool Running::has_ended() {
  int raw = 0;
  if (!status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
  }
  return status_.has_value();
}

Outcome Running::wait() {
  eventually([&] { return has_ended(); }, longest_command);
  Outcome outcome{status_.value_or(-1), read_file(scratch_.file(".out")), read_file(scratch_.file(".err"))};
  if (!status_) throw InternalError{"the command did not end:\n{}{}", outcome.out, outcome.err};
  return outcome;
}

Outcome run(const Command& command) { return Running{command}.wait(); }

bool eventually(const std::function<bool()>& condition, double seconds) {
  const Stopwatch clock;
  while (!condition()) {
    if (clock.seconds() > seconds) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{clock.seconds() < 0.1 ? 1 : 10});
  }
  return true;
}

bool has_mpi() { return !mpiexec.empty(); }

bool has_gpu() {
  const auto both = [](const char* device, const char* worker) {
    return std::filesystem::exists(device) && exists(built(worker));
  };
  return both("/dev/nvidiactl", "shakedown-coll-cuda") || both("/dev/kfd", "shakedown-coll-hip");
}

}  // namespace shakedown::test
