#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "platform/data_type.hpp"
#include "platform/device.hpp"
#include "platform/gin.hpp"
#include "platform/lease.hpp"

namespace shakedown {

/// The arguments that all collectives share. `count` is in elements; where data is dealt out in blocks,
/// one for each rank, it is the size of a block. In-place calls follow NCCL's rules.
struct Operands {
  const void* send = nullptr;
  void* recv = nullptr;
  Count count = 0;
  DataType type = DataType::float64;
};

struct Send {
  const void* data = nullptr;
  Count bytes = 0;
  int peer = 0;
};

struct Receive {
  void* data = nullptr;
  Count bytes = 0;
  int peer = 0;
};

enum class Registration : std::uint8_t {
  local,      ///< Capability::registration
  symmetric,  ///< Capability::windows; all ranks call, with the same size
};

/// A collective of our own, written against the library's device API.
struct OwnKernel {
  enum class Route : std::uint8_t {
    mapped,             ///< loads and stores on the peers' memory
    multimem,           ///< all_reduce only: through the switch
    network,            ///< all_to_all only: GIN
    mapped_or_network,  ///< all_to_all only: whichever reaches the peer
  };
  bool reduces = true;  ///< it is all_reduce's sum; else all_to_all
  Route route = Route::mapped;
  bool wide = false;  ///< 16 bytes at a time, not an element
  int blocks = 16;
};

/// The collectives for which a library chooses among algorithms, in the order of NCCL's own numbering.
enum class Planned : std::uint8_t { broadcast, reduce, all_gather, reduce_scatter, all_reduce };

struct PlanQuery {
  Planned collective = Planned::all_reduce;
  Operands data;
  ReduceOp op = ReduceOp::sum;
  bool in_graph = false;
};

/// How the library would run a call, in its own words.
struct CallPlan {
  std::string algorithm;
  std::string protocol;
  int channels = 0;
};

/// One rank's end of a communicator. Calls only enqueue, but see calls_wait(). They work on device memory,
/// and are made by all ranks in the same order. A communicator is used on one stream at a time.
class Comm {
 public:
  virtual ~Comm() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// True where a call does its work at once, in the stream's order, and so waits for the peers.
  [[nodiscard]] virtual bool calls_wait() const { return false; }

  virtual void all_reduce(const Operands& data, const Reduction& reduction, Stream& stream) = 0;
  virtual void reduce(const Operands& data, const Reduction& reduction, int root, Stream& stream) = 0;
  virtual void reduce_scatter(const Operands& data, const Reduction& reduction, Stream& stream) = 0;
  virtual void broadcast(const Operands& data, int root, Stream& stream) = 0;
  virtual void all_gather(const Operands& data, Stream& stream) = 0;
  virtual void all_to_all(const Operands& data, Stream& stream) = 0;
  virtual void gather(const Operands& data, int root, Stream& stream) = 0;
  virtual void scatter(const Operands& data, int root, Stream& stream) = 0;

  /// Point-to-point transfers that proceed together; only the ranks named need to call. Messages between
  /// two ranks match in order, a rank may send to itself, and empty messages are dropped.
  virtual void exchange(std::span<const Send> sends, std::span<const Receive> receives, Stream& stream) = 0;

  /// Capability::call_plans. Asks only this rank's library, which may decline.
  [[nodiscard]] virtual std::optional<CallPlan> plan(const PlanQuery& /*query*/) const {
    return std::nullopt;
  }

  /// `data` is the start of registrable memory, which outlives the lease.
  virtual std::unique_ptr<Lease> register_memory(void* /*data*/, Count /*bytes*/, Registration /*how*/) {
    throw CannotRun{"this communicator cannot register memory"};
  }
  /// Capability::own_kernels. All ranks call. While the lease lasts, `kernel` does the work of all_reduce or
  /// all_to_all, whose operands must lie in symmetric registrations, at the same offsets on all ranks.
  virtual std::unique_ptr<Lease> use_own_kernel(const OwnKernel& /*kernel*/) {
    throw CannotRun{"this communicator has no device API"};
  }
  /// Capability::gin. Both ranks of a communicator of two call.
  virtual std::unique_ptr<GinLink> open_gin(const GinTest& /*test*/) {
    throw CannotRun{"this communicator has no device API"};
  }
};

}  // namespace shakedown
