// The program `shakedown`. It links no vendor library, so that it starts on any machine.

#include <algorithm>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/front_info.hpp"
#include "apps/programs.hpp"
#include "base/print.hpp"
#include "base/version.hpp"
#include "inventory/gpus.hpp"

namespace shakedown::apps {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view usage =
    R"(Tells whether a GPU server or cluster computes correctly and as fast as it should.

Usage: shakedown COMMAND [OPTIONS]

Commands:
  coll NAME[,NAME...]|all   Measure and verify collectives; takes the flags of nccl-tests
  linpack                   Solve a dense system by LU; takes HPL.dat and the flags of rocHPL
  info                      Show the hardware, the libraries and which back ends work

Options:
  --backend cuda|hip|cpu    After the command, or as SHAKEDOWN_BACKEND. By default the GPUs,
                            and the CPU only on a machine that has none
  -h, --help                This text; after a command, that command's options
  --version                 The version and its commit

coll and linpack also run under mpirun or srun.
)";

bool has(const Words& words, std::string_view flag) { return std::ranges::count(words, flag) > 0; }

/// Removes the flag wherever it stands, and returns its last value.
std::optional<std::string> take_backend_flag(Words& words) {
  constexpr std::string_view joined = "--backend=";
  std::optional<std::string> name;
  Words rest;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--backend") {
      if (++word == words.end()) throw UsageError{"--backend needs a value: cuda, hip or cpu"};
      name = *word;
    } else if (word->starts_with(joined)) {
      name = word->substr(joined.size());
    } else {
      rest.push_back(*word);
    }
  }
  words = rest;
  if (name) require_backend_name(*name, "--backend");
  return name;
}

std::string backend_for_hardware() {
  const std::vector<inventory::Gpu> gpus = inventory::find_gpus();
  return gpus.empty() ? "cpu" : gpus.front().backend;
}

[[noreturn]] void hand_over(const std::string& command, const std::optional<std::string>& asked,
                            Words words) {
  std::string wanted = asked ? *asked : backend_for_hardware();
  const bool built = exists(worker_path(command, wanted));
  if (!asked && !built && has(words, "--dry-run")) wanted = "cpu";
  // If the right worker is missing, the CPU's says so: once for the whole job, and in the record.
  const std::string starter = built || !exists(worker_path(command, "cpu")) ? wanted : "cpu";

  words.insert(words.begin(), {worker_path(command, starter).string(), "--backend=" + wanted});
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  become_worker(command, starter, arguments);
}

ExitStatus dispatch(Words words) {
  std::optional<std::string> asked = take_backend_flag(words);
  if (words.empty()) {
    std::cerr << usage;
    return ExitStatus::usage;
  }
  const std::string command = words.front();
  words.erase(words.begin());
  const bool wants_help = has(words, "-h") || has(words, "--help");

  if (command == "-h" || command == "--help" || command == "help" || (command == "info" && wants_help)) {
    std::cout << usage;
    return ExitStatus::pass;
  }
  if (command == "--version") {
    std::cout << text("shakedown {}\n", describe_build());
    return ExitStatus::pass;
  }
  if (!asked) asked = backend_from_environment();
  if (std::ranges::count(worker_commands, command) > 0) hand_over(command, asked, words);
  if (command != "info") throw UsageError{"unknown command {}; see --help", quote(command)};
  if (!words.empty()) throw UsageError{"unknown argument {}; see --help", quote(words.front())};
  return print_info(asked ? *asked : backend_for_hardware());
}

}  // namespace
}  // namespace shakedown::apps

int main(int count, char** arguments) {
  try {
    return static_cast<int>(shakedown::apps::dispatch({arguments + 1, arguments + count}));
  } catch (const std::exception& failure) {
    const shakedown::Error error = shakedown::as_error(failure);
    shakedown::print_error("shakedown", error.what());
    return static_cast<int>(error.status());
  }
}
