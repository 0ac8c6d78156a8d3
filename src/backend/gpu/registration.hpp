#pragma once

#include <list>
#include <memory>

#include "backend/gpu/nccl.hpp"
#include "platform/comm.hpp"

namespace shakedown::gpu {

/// An address as the device API wants it.
struct WindowAddress {
  void* window = nullptr;
  std::size_t offset = 0;
};

/// The memory that one communicator has registered.
class Registry {
 public:
  explicit Registry(ncclComm_t comm) : comm_{comm} {}

  std::unique_ptr<Lease> add(void* data, Count bytes, Registration how);
  /// `address` lies in a symmetric registration.
  [[nodiscard]] WindowAddress find(const void* address) const;

 private:
  struct Entry {
    const std::byte* data = nullptr;
    Count bytes = 0;
    Registration how = Registration::local;
    void* handle = nullptr;  ///< the library writes it at the end of the group, so entries never move
  };
  class EntryLease;

  ncclComm_t comm_;
  std::list<Entry> entries_;
};

}  // namespace shakedown::gpu
