#include "platform/world.hpp"

#include <algorithm>

namespace shakedown {

void World::together(const std::function<void()>& local_step) {
  std::string failure;  // empty, or the exit status in one byte and then the message
  try {
    local_step();
  } catch (const std::exception& caught) {
    const Error error = as_error(caught);
    failure = static_cast<char>(error.status()) + std::string{error.what()};
  }
  const std::vector<std::string> failures = all_gather_bytes(failure);
  const auto first = std::ranges::find_if_not(failures, &std::string::empty);
  if (first == failures.end()) return;

  std::string message = first->substr(1);
  if (std::ranges::count(failures, *first) != members()) {
    message = text("process {}: {}", (first - failures.begin()) / position().threads, message);
  }
  throw SharedError{Error{static_cast<ExitStatus>(first->front()), message}};
}

void World::abort_on_error(const std::function<void()>& step) {
  try {
    step();
  } catch (const SharedError&) {
    throw;
  } catch (const std::exception& caught) {
    abort(as_error(caught));
  }
}

}  // namespace shakedown
