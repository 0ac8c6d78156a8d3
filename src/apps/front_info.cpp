#include "apps/front_info.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <iostream>
#include <thread>

#include "apps/programs.hpp"
#include "base/host.hpp"
#include "base/version.hpp"
#include "inventory/gpus.hpp"

namespace shakedown::apps {
namespace {

/// A driver may take a minute to wake eight GPUs; one that has hung must not take the answer with it.
constexpr double patience_seconds = 120;

void print_hardware() {
  std::cout << text("shakedown {}\nHost:      {}\nProcessor: {}, {} cores allowed\nMemory:    {} available\n",
                    describe_build(), host_name(), processor_name(), allowed_cores().size(),
                    describe_bytes(available_memory()));
  const std::vector<inventory::Gpu> gpus = inventory::find_gpus();
  if (gpus.empty()) std::cout << "GPU:       none\n";
  for (const inventory::Gpu& gpu : gpus) {
    const std::string details =
        text(" [{}], driver: {}", gpu.model, gpu.driver.empty() ? "none" : gpu.driver);
    std::cout << text("GPU:       {}{}, for {}\n", gpu.location, gpu.model.empty() ? "" : details,
                      gpu.backend);
  }
}

/// The worker prints for itself. Returns whether its back end works.
bool ask(std::string worker) {
  std::string describe = "--describe";
  const std::array<char*, 3> arguments{worker.data(), describe.data(), nullptr};
  std::cout.flush();
  pid_t child = 0;
  if (posix_spawn(&child, worker.c_str(), nullptr, nullptr, arguments.data(), environ) != 0) {
    std::cout << text("  not usable: cannot start {}\n", quote(worker));
    return false;
  }

  int status = 0;
  for (const Stopwatch clock; waitpid(child, &status, WNOHANG) == 0;) {
    if (clock.seconds() > patience_seconds) {
      (void)kill(child, SIGKILL);  // a process stuck in a driver may outlive even this
      std::cout << text("  not usable: no answer in {} s\n", patience_seconds);
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  constexpr int loader_failed = 127;
  if (WIFSIGNALED(status)) {
    std::cout << text("  not usable: its worker died of signal {}\n", WTERMSIG(status));
  } else if (WEXITSTATUS(status) == loader_failed) {
    std::cout << "  not usable: a library that it was built with is missing\n";
  }
  return status == 0;
}

bool print_backend(std::string_view backend) {
  std::string commands;
  std::filesystem::path speaker;
  for (const std::string_view command : worker_commands) {
    if (!exists(worker_path(command, backend))) continue;
    commands += text("{}{}", commands.empty() ? "" : ", ", command);
    if (speaker.empty()) speaker = worker_path(command, backend);
  }
  std::cout << text("\nBack end {}: {}\n", backend, commands.empty() ? "not part of this build" : commands);
  return !commands.empty() && ask(speaker);
}

}  // namespace

ExitStatus print_info(std::string_view chosen) {
  print_hardware();
  bool works = false;
  for (const std::string_view backend : backend_names) {
    if (print_backend(backend) && backend == chosen) works = true;
  }
  std::cout << text("\nCommands use: {}{}\n", chosen, works ? "" : ", which does not work here");
  return works ? ExitStatus::pass : ExitStatus::cannot_run;
}

}  // namespace shakedown::apps
