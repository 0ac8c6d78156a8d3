#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "platform/comm.hpp"

namespace shakedown::cpu {

/// Comm's calls as a stream's thread makes them: they block, and `op` is sum, prod, max or min.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual void all_reduce(const Operands& data, ReduceOp op) = 0;
  virtual void reduce(const Operands& data, ReduceOp op, int root) = 0;
  virtual void reduce_scatter(const Operands& data, ReduceOp op) = 0;
  virtual void broadcast(const Operands& data, int root) = 0;
  virtual void all_gather(const Operands& data) = 0;
  virtual void all_to_all(const Operands& data) = 0;
  virtual void gather(const Operands& data, int root) = 0;
  virtual void scatter(const Operands& data, int root) = 0;
  virtual void exchange(std::span<const Send> sends, std::span<const Receive> receives) = 0;
};

inline Count bytes_of(const Operands& data) { return data.count * size_of(data.type); }

// Ranks pass null for a buffer that they have no part in; it stays null.
inline const void* advance(const void* data, Count bytes) {
  return data == nullptr ? nullptr : static_cast<const std::byte*>(data) + bytes;
}
inline void* advance(void* data, Count bytes) {
  return data == nullptr ? nullptr : static_cast<std::byte*>(data) + bytes;
}

/// `count` elements of both buffers, from element `start` on.
inline Operands part_of(const Operands& data, Count start, Count count) {
  const Count offset = start * size_of(data.type);
  return {advance(data.send, offset), advance(data.recv, offset), count, data.type};
}

/// Working memory that only grows, so that repeated calls allocate nothing.
class Scratch {
 public:
  void* reserve(Count bytes) {
    if (bytes > std::ssize(memory_)) memory_ = std::vector<std::byte>(bytes);
    return memory_.data();
  }

 private:
  std::vector<std::byte> memory_;
};

}  // namespace shakedown::cpu
