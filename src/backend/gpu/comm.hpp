#pragma once

#include <memory>

#include "backend/gpu/comm_watch.hpp"
#include "backend/gpu/nccl.hpp"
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

  void all_reduce(const Operands& data, Reduction reduction, Stream& stream) override;
  void reduce(const Operands& data, Reduction reduction, int root, Stream& stream) override;
  void reduce_scatter(const Operands& data, Reduction reduction, Stream& stream) override;
  void broadcast(const Operands& data, int root, Stream& stream) override;
  void all_gather(const Operands& data, Stream& stream) override;
  void all_to_all(const Operands& data, Stream& stream) override;
  void gather(const Operands& data, int root, Stream& stream) override;
  void scatter(const Operands& data, int root, Stream& stream) override;
  void exchange(std::span<const Send> sends, std::span<const Receive> receives, Stream& stream) override;

 private:
  ncclComm_t comm_;
  std::shared_ptr<CommWatch> watch_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace shakedown::gpu
