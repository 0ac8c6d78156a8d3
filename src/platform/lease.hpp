#pragma once

#include <optional>
#include <string>

namespace shakedown {

/// Lasts while a communicator uses something optional, and goes before that communicator.
class Lease {
 public:
  virtual ~Lease() = default;
  /// Why the library did not grant it. Ask only after the end of the Backend::group that made the lease.
  [[nodiscard]] virtual std::optional<std::string> refusal() const = 0;
};

}  // namespace shakedown
