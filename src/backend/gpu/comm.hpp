#pragma once

#include <memory>

#include "backend/gpu/comm_watch.hpp"
#include "backend/gpu/device_api/device_api.hpp"
#include "backend/gpu/nccl.hpp"
#include "backend/gpu/registration.hpp"
#include "platform/comm.hpp"

namespace shakedown::gpu {

class NcclComm final : public Comm {
 public:
  /// Takes over `comm`, which is fully initialised.
  NcclComm(ncclComm_t comm, std::shared_ptr<CommWatch> watch);
  NcclComm(const NcclComm&) = delete;
  NcclComm& operator=(const NcclComm&) = delete;
  ~NcclComm() override;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void all_reduce(const Operands& data, const Reduction& reduction, Stream& stream) override;
  void reduce(const Operands& data, const Reduction& reduction, int root, Stream& stream) override;
  void reduce_scatter(const Operands& data, const Reduction& reduction, Stream& stream) override;
  void broadcast(const Operands& data, int root, Stream& stream) override;
  void all_gather(const Operands& data, Stream& stream) override;
  void all_to_all(const Operands& data, Stream& stream) override;
  void gather(const Operands& data, int root, Stream& stream) override;
  void scatter(const Operands& data, int root, Stream& stream) override;
  void exchange(std::span<const Send> sends, std::span<const Receive> receives, Stream& stream) override;

  [[nodiscard]] std::optional<CallPlan> plan(const PlanQuery& query) const override;

  std::unique_ptr<Lease> register_memory(void* data, Count bytes, Registration how) override {
    return registry_.add(data, bytes, how);
  }
  std::unique_ptr<Lease> use_own_kernel(const OwnKernel& kernel) override;
  std::unique_ptr<GinLink> open_gin(const GinTest& test) override;

  [[nodiscard]] ncclComm_t handle() const { return comm_; }
  /// Ends the communicator without waiting for its calls or its peers.
  void abort();

 private:
  ncclComm_t comm_;
  std::shared_ptr<CommWatch> watch_;
  Registry registry_{comm_};
  KernelLease* own_all_reduce_ = nullptr;
  KernelLease* own_all_to_all_ = nullptr;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace shakedown::gpu
