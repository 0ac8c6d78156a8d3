#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "platform/comm.hpp"

namespace shakedown {

enum class CommOp : std::uint8_t { init, split, shrink, grow };

/// A way to a new communicator. Every member is one rank, and ranks keep their order.
///   init    makes the first `whole` members a communicator
///   split   divides those into the first `part` and the rest
///   shrink  keeps the first `part` of those
///   grow    extends the first `part` to the first `whole`
struct CommChange {
  CommOp op = CommOp::init;
  int whole = 1;
  int part = 1;
  Comm* parent = nullptr;  ///< this member's end of the communicator that is changed, if it has one
  int root_every = 0;      ///< init: ranks for each bootstrap root; 0 means a single root
  bool share = false;      ///< init: children may share this communicator's resources
};

/// A library's own calls for the life cycle of communicators.
class CommFactory {
 public:
  using Call = std::function<std::unique_ptr<Comm>()>;

  virtual ~CommFactory() = default;
  [[nodiscard]] virtual std::optional<std::string> lacks(CommOp op) const = 0;
  /// All members call, and then all call the result, which is the library's call alone. That returns null on
  /// a member that stays out.
  virtual Call prepare(const CommChange& change) = 0;
  /// These take communicators that this factory made. After abort() one can only be destroyed.
  virtual void finalize(Comm& comm) = 0;
  virtual void abort(Comm& comm) = 0;
};

}  // namespace shakedown
