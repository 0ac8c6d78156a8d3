#include "backend/gpu/comm.hpp"

#include <exception>
#include <utility>

#include "backend/gpu/call_plan.hpp"
#include "backend/gpu/nccl_newer.hpp"
#include "backend/gpu/stream.hpp"

namespace shakedown::gpu {
namespace {

using nccl::native;

/// The library's handle for a reduction. That of mulsum may go as soon as the call that used it returns.
class Operation {
 public:
  Operation(Reduction reduction, DataType type, ncclComm_t comm)
      : op_{static_cast<ncclRedOp_t>(reduction.op)} {
    // ReduceOp lists the built-in operations in the library's order, which its ABI fixes.
    static_assert(static_cast<int>(ReduceOp::max) == ncclMax && static_cast<int>(ReduceOp::avg) == ncclAvg);
    if (reduction.op != ReduceOp::mulsum) return;
    nccl::check(
        ncclRedOpCreatePreMulSum(&op_, &reduction.scalar_bits, native(type), ncclScalarHostImmediate, comm));
    owner_ = comm;
  }
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() {
    if (owner_ != nullptr) (void)ncclRedOpDestroy(op_, owner_);  // fails only for a handle it never made
  }

  [[nodiscard]] ncclRedOp_t get() const { return op_; }

 private:
  ncclRedOp_t op_;
  ncclComm_t owner_ = nullptr;
};

/// Keeps `slot` pointing at a kernel while it lasts.
class Installed final : public Lease {
 public:
  Installed(KernelLease*& slot, std::unique_ptr<KernelLease> kernel)
      : slot_{slot}, kernel_{std::move(kernel)} {
    slot_ = kernel_.get();
  }
  Installed(const Installed&) = delete;
  Installed& operator=(const Installed&) = delete;
  ~Installed() override { slot_ = nullptr; }

  [[nodiscard]] std::optional<std::string> refusal() const override { return kernel_->refusal(); }

 private:
  KernelLease*& slot_;
  std::unique_ptr<KernelLease> kernel_;
};

const void* send_block(const Operands& data, int block) {
  return static_cast<const std::byte*>(data.send) + block * data.count * size_of(data.type);
}

void* recv_block(const Operands& data, int block) {
  return static_cast<std::byte*>(data.recv) + block * data.count * size_of(data.type);
}

}  // namespace

NcclComm::NcclComm(ncclComm_t comm, std::shared_ptr<CommWatch> watch)
    : comm_{comm}, watch_{std::move(watch)} {
  nccl::check(ncclCommUserRank(comm, &rank_));
  nccl::check(ncclCommCount(comm, &size_));
  watch_->add(comm);
}

void NcclComm::abort() {
  watch_->remove(comm_);
  nccl::check(ncclCommAbort(std::exchange(comm_, nullptr)));
}

NcclComm::~NcclComm() {
  if (comm_ == nullptr) return;
  watch_->remove(comm_);
  // Destroying waits for calls that, after a failure, may never finish. The first error is the one to report.
  (void)(std::uncaught_exceptions() > 0 ? ncclCommAbort(comm_) : ncclCommDestroy(comm_));
}

void NcclComm::all_reduce(const Operands& data, const Reduction& reduction, Stream& stream) {
  if (own_all_reduce_ != nullptr && reduction.op == ReduceOp::sum)
    return own_all_reduce_->enqueue(data, select(stream));
  const Operation op{reduction, data.type, comm_};
  if (reduction.bias != nullptr)
    return nccl::all_reduce_with_bias(data, op.get(), reduction.bias, comm_, select(stream));
  nccl::check(
      ncclAllReduce(data.send, data.recv, data.count, native(data.type), op.get(), comm_, select(stream)));
}

void NcclComm::reduce(const Operands& data, const Reduction& reduction, int root, Stream& stream) {
  const Operation op{reduction, data.type, comm_};
  nccl::check(
      ncclReduce(data.send, data.recv, data.count, native(data.type), op.get(), root, comm_, select(stream)));
}

void NcclComm::reduce_scatter(const Operands& data, const Reduction& reduction, Stream& stream) {
  const Operation op{reduction, data.type, comm_};
  nccl::check(ncclReduceScatter(data.send, data.recv, data.count, native(data.type), op.get(), comm_,
                                select(stream)));
}

void NcclComm::broadcast(const Operands& data, int root, Stream& stream) {
  nccl::check(
      ncclBroadcast(data.send, data.recv, data.count, native(data.type), root, comm_, select(stream)));
}

void NcclComm::all_gather(const Operands& data, Stream& stream) {
  nccl::check(ncclAllGather(data.send, data.recv, data.count, native(data.type), comm_, select(stream)));
}

void NcclComm::all_to_all(const Operands& data, Stream& stream) {
  RawStream raw = select(stream);
  if (own_all_to_all_ != nullptr) return own_all_to_all_->enqueue(data, raw);
  if (nccl::has(nccl::dealing_calls)) {
    nccl::all_to_all(data, comm_, raw);
    return;
  }
  nccl::group([&] {
    for (int peer = 0; peer < size_; ++peer) {
      nccl::check(ncclSend(send_block(data, peer), data.count, native(data.type), peer, comm_, raw));
      nccl::check(ncclRecv(recv_block(data, peer), data.count, native(data.type), peer, comm_, raw));
    }
  });
}

void NcclComm::gather(const Operands& data, int root, Stream& stream) {
  RawStream raw = select(stream);
  if (nccl::has(nccl::dealing_calls)) {
    nccl::gather(data, root, comm_, raw);
    return;
  }
  nccl::group([&] {
    nccl::check(ncclSend(data.send, data.count, native(data.type), root, comm_, raw));
    for (int peer = 0; rank_ == root && peer < size_; ++peer) {
      nccl::check(ncclRecv(recv_block(data, peer), data.count, native(data.type), peer, comm_, raw));
    }
  });
}

void NcclComm::scatter(const Operands& data, int root, Stream& stream) {
  RawStream raw = select(stream);
  if (nccl::has(nccl::dealing_calls)) {
    nccl::scatter(data, root, comm_, raw);
    return;
  }
  nccl::group([&] {
    for (int peer = 0; rank_ == root && peer < size_; ++peer) {
      nccl::check(ncclSend(send_block(data, peer), data.count, native(data.type), peer, comm_, raw));
    }
    nccl::check(ncclRecv(data.recv, data.count, native(data.type), root, comm_, raw));
  });
}

void NcclComm::exchange(std::span<const Send> sends, std::span<const Receive> receives, Stream& stream) {
  RawStream raw = select(stream);
  nccl::group([&] {
    for (const auto& [data, bytes, peer] : sends) {
      if (bytes > 0) nccl::check(ncclSend(data, bytes, ncclUint8, peer, comm_, raw));
    }
    for (const auto& [data, bytes, peer] : receives) {
      if (bytes > 0) nccl::check(ncclRecv(data, bytes, ncclUint8, peer, comm_, raw));
    }
  });
}

std::optional<CallPlan> NcclComm::plan(const PlanQuery& query) const {
  if (size_ == 1 || query.data.count == 0) return std::nullopt;  // no algorithm runs
  return ask_for_plan(comm_, query);
}

std::unique_ptr<Lease> NcclComm::use_own_kernel(const OwnKernel& kernel) {
  nccl::require(nccl::device_api);
  if (kernel.reduces)
    return std::make_unique<Installed>(own_all_reduce_, make_own_all_reduce(comm_, registry_, kernel));
  return std::make_unique<Installed>(own_all_to_all_, make_own_all_to_all(comm_, registry_, kernel));
}

std::unique_ptr<GinLink> NcclComm::open_gin(const GinTest& test) {
  nccl::require(nccl::gin_programs);
  return make_gin_link(comm_, registry_, test);
}

}  // namespace shakedown::gpu
