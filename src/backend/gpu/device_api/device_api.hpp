#pragma once

// What is built on NCCL's device API. With headers that lack it, the functions throw CannotRun.

#include <memory>

#include "backend/gpu/registration.hpp"
#include "backend/gpu/vendor.hpp"
#include "platform/gin.hpp"

namespace shakedown::gpu {

class KernelLease : public Lease {
 public:
  /// An all-reduce of sums, or an all-to-all.
  virtual void enqueue(const Operands& data, RawStream stream) = 0;
};

// All ranks call these. `registry` outlives the result.

std::unique_ptr<KernelLease> make_own_all_reduce(ncclComm_t comm, const Registry& registry,
                                                 const OwnKernel& kernel);
std::unique_ptr<KernelLease> make_own_all_to_all(ncclComm_t comm, const Registry& registry,
                                                 const OwnKernel& kernel);
std::unique_ptr<GinLink> make_gin_link(ncclComm_t comm, const Registry& registry, const GinTest& test);

}  // namespace shakedown::gpu
