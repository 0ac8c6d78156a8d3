#include "backend/gpu/device_api/device_api.hpp"

#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_GIN_PROGRAMS
#include "backend/gpu/device_api/device_comm.cuh"
#include "backend/gpu/stream.hpp"

namespace shakedown::gpu {
namespace {

using Notice = GinTest::Notice;
using Pace = GinTest::Pace;
using Sharing = GinTest::Sharing;
using Verb = GinTest::Verb;

struct Work {
  ncclDevComm comm;
  GinTest test;
  Symmetric source;
  Symmetric target;
  std::size_t bytes;
  int iterations;
};

/// One thread's end of the link. It has a signal and a counter of its own, both numbered as it is.
class Lane {
 public:
  __device__ explicit Lane(const Work& work)
      : work_{work},
        index_{blockIdx.x * blockDim.x + threadIdx.x},
        peer_{1 - work.comm.rank},
        gin_{work.comm,
             static_cast<int>(work.test.sharing == Sharing::thread ? index_
                                                                   : blockIdx.x % work.comm.ginContextCount),
             static_cast<ncclGinResourceSharingMode>(work.test.sharing)},
        counted_{gin_.readCounter(index_)} {
    static_assert(static_cast<int>(Sharing::block) == NCCL_GIN_RESOURCE_SHARING_CTA &&
                  static_cast<int>(Sharing::thread) == NCCL_GIN_RESOURCE_SHARING_THREAD);
  }

  /// Whether a message raises the peer's signal.
  __device__ bool signals() const {
    return work_.test.verb == Verb::signal || work_.test.notice == Notice::remote_signal;
  }

  /// `more` says that another message follows at once.
  __device__ void issue(bool more) {
    const GinTest& test = work_.test;
    const std::uint32_t flags = (test.skip_credit_check ? ncclGinOptFlagsMaySkipCreditCheck : 0) |
                                (test.aggregate && more ? ncclGinOptFlagsAggregateRequests : 0);
    if (test.verb == Verb::get) {
      gin_.get(team(), peer_, work_.source.window, at(work_.source), work_.target.window, at(work_.target),
               work_.bytes, ncclCoopThread{}, ncclGin_None{}, flags);
    } else if (test.verb == Verb::signal) {
      test.strong_signal ? signal(ncclGin_StrongSignalInc{index_}, flags)
                         : signal(ncclGin_WeakSignalInc{index_}, flags);
    } else if (test.notice == Notice::remote_signal) {
      test.strong_signal ? put(ncclGin_StrongSignalInc{index_}, ncclGin_None{}, flags)
                         : put(ncclGin_WeakSignalInc{index_}, ncclGin_None{}, flags);
    } else if (test.notice == Notice::local_counter) {
      put(ncclGin_None{}, ncclGin_WeakCounterInc{index_}, flags);
      ++counted_;
    } else {
      put(ncclGin_None{}, ncclGin_None{}, flags);
    }
  }

  /// Waits until this lane's messages have left, or for a get, arrived.
  __device__ void complete() {
    work_.test.notice == Notice::local_counter ? gin_.waitCounter(ncclCoopThread{}, index_, counted_)
                                               : gin_.flush(ncclCoopThread{});
  }

  /// Raises the peer's signal once everything before it has landed.
  __device__ void announce() { signal(ncclGin_StrongSignalInc{index_}, ncclGinOptFlagsDefault); }

  /// The shadow keeps the running total from launch to launch, so a peer may be ahead of us.
  __device__ void await(std::uint64_t raises) {
    gin_.increaseSignalShadow(index_, raises);
    gin_.waitSignalMeetShadow(ncclCoopThread{}, index_);
  }

 private:
  __device__ ncclTeam team() const { return ncclTeamWorld(work_.comm); }
  __device__ std::size_t at(const Symmetric& buffer) const { return buffer.offset + index_ * work_.bytes; }

  template <class Remote, class Local>
  __device__ void put(Remote remote, Local local, std::uint32_t flags) {
    gin_.put(team(), peer_, work_.target.window, at(work_.target), work_.source.window, at(work_.source),
             work_.bytes, remote, local, ncclCoopThread{}, ncclGin_None{}, cuda::thread_scope_thread,
             cuda::thread_scope_device, flags);
  }

  template <class Remote>
  __device__ void signal(Remote remote, std::uint32_t flags) {
    gin_.signal(team(), peer_, remote, ncclCoopThread{}, ncclGin_None{}, cuda::thread_scope_thread,
                cuda::thread_scope_device, flags);
  }

  const Work& work_;
  std::uint32_t index_;
  int peer_;
  ncclGin gin_;
  std::uint64_t counted_;
};

/// Messages that a lane may have in its queue. Each takes up to two entries, and lanes share queues.
__device__ int batch_of(const Work& work) {
  const int contexts = min(static_cast<int>(work.comm.ginContextCount), work.test.blocks);
  const int sharers = work.test.sharing == Sharing::thread
                          ? 1
                          : (work.test.blocks + contexts - 1) / contexts * work.test.threads;
  return max(1, work.test.queue_depth / (2 * sharers));
}

__device__ void send_all(const Work& work, Lane& lane) {
  const int batch = work.test.pace == Pace::ping ? 1 : batch_of(work);
  const bool waits_each_batch = work.test.pace == Pace::ping || work.test.skip_credit_check;
  for (int left = work.iterations; left > 0; left -= batch) {
    for (int queued = min(batch, left); queued > 0; --queued) lane.issue(queued > 1);
    if (waits_each_batch) lane.complete();
  }
  lane.complete();
  lane.announce();
}

__global__ void __launch_bounds__(1024) one_way(const __grid_constant__ Work work) {
  Lane lane{work};
  if (work.test.issues(work.comm.rank)) send_all(work, lane);
  if (work.test.issues(1 - work.comm.rank)) lane.await(1 + (lane.signals() ? work.iterations : 0));
}

__global__ void __launch_bounds__(1024) ping_pong(const __grid_constant__ Work work) {
  Lane lane{work};
  for (int iteration = 0; iteration < work.iterations; ++iteration) {
    if (work.comm.rank == 1) lane.await(1);
    lane.issue(false);
    if (!lane.signals()) lane.announce();
    if (work.comm.rank == 0) lane.await(1);
  }
  lane.complete();
}

class NcclGinLink final : public GinLink {
 public:
  NcclGinLink(ncclComm_t comm, const Registry& registry, const GinTest& test)
      : registry_{registry}, test_{test}, comm_{comm, needs(test)} {}

  [[nodiscard]] std::optional<std::string> refusal() const override { return comm_.refusal(); }

  void enqueue(const void* source, void* target, Count bytes, int iterations, Stream& stream) override {
    const Work work{comm_.raw(),
                    test_,
                    Symmetric{registry_.find(source)},
                    Symmetric{registry_.find(target)},
                    static_cast<std::size_t>(bytes),
                    iterations};
    const auto kernel = test_.pace == Pace::ping_pong ? ping_pong : one_way;
    kernel<<<test_.blocks, test_.threads, 0, select(stream)>>>(work);
    check_launch();
  }

 private:
  static DeviceComm::Needs needs(const GinTest& test) {
    const int contexts = test.sharing == Sharing::thread ? test.lanes() : test.blocks;
    DeviceComm::Needs needs{.gin_contexts = test.sharing == Sharing::gpu ? 1 : contexts};
    needs.resources.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
    needs.resources.ginContextCount = contexts;
    needs.resources.ginExclusiveContexts = test.sharing != Sharing::gpu;
    needs.resources.ginQueueDepth = test.queue_depth;
    needs.resources.ginSignalCount = needs.resources.ginCounterCount = test.lanes();
    return needs;
  }

  const Registry& registry_;
  GinTest test_;
  DeviceComm comm_;
};

}  // namespace

std::unique_ptr<GinLink> make_gin_link(ncclComm_t comm, const Registry& registry, const GinTest& test) {
  return std::make_unique<NcclGinLink>(comm, registry, test);
}

}  // namespace shakedown::gpu
#else
namespace shakedown::gpu {

std::unique_ptr<GinLink> make_gin_link(ncclComm_t, const Registry&, const GinTest&) {
  nccl::refuse(nccl::gin_programs);
}

}  // namespace shakedown::gpu
#endif
