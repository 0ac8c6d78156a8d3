#pragma once

#include <memory>
#include <span>
#include <utility>

#include "platform/comm.hpp"

namespace shakedown {

/// Any call of a Comm, by the memory that it touches on this rank.
struct CommCall {
  Stream& stream;
  bool collective = true;  ///< if not, it is an exchange, and the peers below mean something
  DataType type = DataType::uint8;
  std::span<const Send> inputs;  ///< entries of no bytes stand for nothing
  std::span<const Receive> outputs;
};

/// Surrounds the calls of one communicator. It is no interface, so that a hook pays only for what it reads:
/// one sits in every timed call.
template <class Hook>
concept CommHook = requires(Hook hook, const CommCall& call) {
  hook.before(call);
  hook.after(call);
};

/// It does not pass on calls_wait(), since a call that does not return may be held by the hook.
template <CommHook Hook>
class HookedComm final : public Comm {
 public:
  HookedComm(std::unique_ptr<Comm> inner, Hook hook)
      : inner_{std::move(inner)}, hook_{std::move(hook)}, rank_{inner_->rank()}, size_{inner_->size()} {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void all_reduce(const Operands& data, const Reduction& reduction, Stream& stream) override {
    collective(data, 1, 1, stream, [&] { inner_->all_reduce(data, reduction, stream); });
  }
  void reduce(const Operands& data, const Reduction& reduction, int root, Stream& stream) override {
    collective(data, 1, at(root, 1), stream, [&] { inner_->reduce(data, reduction, root, stream); });
  }
  void reduce_scatter(const Operands& data, const Reduction& reduction, Stream& stream) override {
    collective(data, size_, 1, stream, [&] { inner_->reduce_scatter(data, reduction, stream); });
  }
  void broadcast(const Operands& data, int root, Stream& stream) override {
    collective(data, at(root, 1), 1, stream, [&] { inner_->broadcast(data, root, stream); });
  }
  void all_gather(const Operands& data, Stream& stream) override {
    collective(data, 1, size_, stream, [&] { inner_->all_gather(data, stream); });
  }
  void all_to_all(const Operands& data, Stream& stream) override {
    collective(data, size_, size_, stream, [&] { inner_->all_to_all(data, stream); });
  }
  void gather(const Operands& data, int root, Stream& stream) override {
    collective(data, 1, at(root, size_), stream, [&] { inner_->gather(data, root, stream); });
  }
  void scatter(const Operands& data, int root, Stream& stream) override {
    collective(data, at(root, size_), 1, stream, [&] { inner_->scatter(data, root, stream); });
  }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives, Stream& stream) override {
    surround({.stream = stream, .collective = false, .inputs = sends, .outputs = receives},
             [&] { inner_->exchange(sends, receives, stream); });
  }

  [[nodiscard]] std::optional<CallPlan> plan(const PlanQuery& query) const override {
    return inner_->plan(query);
  }
  std::unique_ptr<Lease> register_memory(void* data, Count bytes, Registration how) override {
    return inner_->register_memory(data, bytes, how);
  }
  std::unique_ptr<Lease> use_own_kernel(const OwnKernel& kernel) override {
    return inner_->use_own_kernel(kernel);
  }
  std::unique_ptr<GinLink> open_gin(const GinTest& test) override { return inner_->open_gin(test); }

 private:
  [[nodiscard]] int at(int root, int blocks) const { return rank_ == root ? blocks : 0; }

  void collective(const Operands& data, int blocks_in, int blocks_out, Stream& stream, const auto& issue) {
    const Count block = data.count * size_of(data.type);
    const Send input{data.send, blocks_in * block};
    const Receive output{data.recv, blocks_out * block};
    surround({.stream = stream, .type = data.type, .inputs = {&input, 1}, .outputs = {&output, 1}}, issue);
  }

  void surround(const CommCall& call, const auto& issue) {
    hook_.before(call);
    issue();
    hook_.after(call);
  }

  std::unique_ptr<Comm> inner_;
  Hook hook_;
  int rank_;
  int size_;
};

template <CommHook Hook>
void put_hook(std::unique_ptr<Comm>& comm, Hook hook) {
  comm = std::make_unique<HookedComm<Hook>>(std::move(comm), std::move(hook));
}

}  // namespace shakedown
