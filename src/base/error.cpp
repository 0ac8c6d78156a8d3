#include "base/error.hpp"

#include <new>

namespace shakedown {

Error as_error(const std::exception& failure) {
  if (const auto* known = dynamic_cast<const Error*>(&failure)) return *known;
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) {
    return {ExitStatus::cannot_run, "out of host memory"};
  }
  return {ExitStatus::internal, failure.what()};
}

}  // namespace shakedown
