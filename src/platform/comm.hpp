#pragma once

#include <span>

#include "platform/data_type.hpp"
#include "platform/device.hpp"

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

/// One rank's end of a communicator. Calls only enqueue, work on device memory, and are made by all ranks
/// in the same order. A communicator is used on one stream at a time.
class Comm {
 public:
  virtual ~Comm() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  virtual void all_reduce(const Operands& data, Reduction reduction, Stream& stream) = 0;
  virtual void reduce(const Operands& data, Reduction reduction, int root, Stream& stream) = 0;
  virtual void reduce_scatter(const Operands& data, Reduction reduction, Stream& stream) = 0;
  virtual void broadcast(const Operands& data, int root, Stream& stream) = 0;
  virtual void all_gather(const Operands& data, Stream& stream) = 0;
  virtual void all_to_all(const Operands& data, Stream& stream) = 0;
  virtual void gather(const Operands& data, int root, Stream& stream) = 0;
  virtual void scatter(const Operands& data, int root, Stream& stream) = 0;

  /// Point-to-point transfers that proceed together; only the ranks named need to call. Messages between
  /// two ranks match in order, a rank may send to itself, and empty messages are dropped.
  virtual void exchange(std::span<const Send> sends, std::span<const Receive> receives, Stream& stream) = 0;
};

}  // namespace shakedown
