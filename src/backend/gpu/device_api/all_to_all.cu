// Each rank writes its blocks into its peers' memory: by stores where it has them mapped, or by GIN puts.

#include "backend/gpu/device_api/device_api.hpp"

#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_DEVICE_API
#include "backend/gpu/device_api/device_comm.cuh"

namespace shakedown::gpu {
namespace {

using Route = OwnKernel::Route;

struct Work {
  ncclDevComm comm;
  Symmetric send;
  Symmetric recv;
  std::size_t block_bytes;
  WideStretch wide;  ///< within every block
};

template <class Unit>
__device__ void copy_stretch(const char* from, char* to, std::size_t begin, std::size_t end) {
  constexpr int in_flight = 4;
  const auto* source = reinterpret_cast<const Unit*>(from + begin);
  auto* target = reinterpret_cast<Unit*>(to + begin);
  const std::size_t units = (end - begin) / sizeof(Unit);
  const std::size_t threads = std::size_t{gridDim.x} * blockDim.x;
  std::size_t unit = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  for (; unit + (in_flight - 1) * threads < units; unit += in_flight * threads) {
    Unit held[in_flight];
#pragma unroll
    for (int step = 0; step < in_flight; ++step) held[step] = source[unit + step * threads];
#pragma unroll
    for (int step = 0; step < in_flight; ++step) target[unit + step * threads] = held[step];
  }
  for (; unit < units; unit += threads) target[unit] = source[unit];
}

template <class Element>
__device__ void store_to_mapped_peers(const Work& work) {
  const ncclDevComm& comm = work.comm;
  for (int step = 0; step < comm.lsaSize; ++step) {
    const int peer = (comm.lsaRank + step) % comm.lsaSize;
    const char* from =
        work.send.on<const char>(comm.lsaRank, (comm.rank - comm.lsaRank + peer) * work.block_bytes);
    char* to = work.recv.on<char>(peer, comm.rank * work.block_bytes);
    copy_stretch<Element>(from, to, 0, work.wide.begin);
    copy_stretch<uint4>(from, to, work.wide.begin, work.wide.end);
    copy_stretch<Element>(from, to, work.wide.end, work.block_bytes);
  }
}

template <class Element>
__global__ void __launch_bounds__(kernel_threads) deal_by_stores(const __grid_constant__ Work work) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta{}, work.comm, ncclTeamTagLsa{}, blockIdx.x};
  barrier.sync(ncclCoopCta{}, cuda::memory_order_acquire);  // every rank's output may be written
  store_to_mapped_peers<Element>(work);
  barrier.sync(ncclCoopCta{}, cuda::memory_order_acq_rel);  // every rank's block has arrived
}

#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_GIN
/// Thread block b puts slice b of every message, and counts the slices that arrive on signal b.
__global__ void __launch_bounds__(kernel_threads)
    deal_by_puts(const __grid_constant__ Work work, bool store_where_mapped) {
  const ncclDevComm& comm = work.comm;
  const ncclGin gin{comm, static_cast<int>(blockIdx.x % comm.ginContextCount)};
  const ncclGinSignal_t signal = blockIdx.x;
  const std::uint64_t arrived_before = gin.readSignal(signal);  // no peer puts until we reach the barrier
  ncclBarrierSession<ncclCoopCta> barrier{ncclCoopCta{}, ncclTeamTagWorld{}, gin, blockIdx.x};
  barrier.sync(ncclCoopCta{}, cuda::memory_order_acq_rel, ncclGinFenceLevel::Relaxed);

  const std::size_t begin = work.block_bytes * blockIdx.x / gridDim.x;
  const std::size_t end = work.block_bytes * (blockIdx.x + 1) / gridDim.x;
  const int first_mapped = comm.rank - comm.lsaRank;
  const int mapped = store_where_mapped ? comm.lsaSize : 0;
  for (int step = static_cast<int>(threadIdx.x); step < comm.nRanks; step += static_cast<int>(blockDim.x)) {
    const int peer = (comm.rank + step) % comm.nRanks;
    if (peer >= first_mapped && peer < first_mapped + mapped) continue;
    gin.put(ncclTeamWorld(comm), peer, work.recv.window,
            work.recv.offset + comm.rank * work.block_bytes + begin, work.send.window,
            work.send.offset + peer * work.block_bytes + begin, end - begin, ncclGin_SignalInc{signal});
  }
  if (store_where_mapped) store_to_mapped_peers<char>(work);

  gin.waitSignal(ncclCoopCta{}, signal, arrived_before + comm.nRanks - mapped);
  gin.flush(ncclCoopCta{});  // the send buffer is free again
  if (store_where_mapped) barrier.lsaBarrier().sync(ncclCoopCta{}, cuda::memory_order_acq_rel);
}
#endif

class OwnAllToAll final : public KernelLease {
 public:
  OwnAllToAll(ncclComm_t comm, const Registry& registry, const OwnKernel& kernel)
      : registry_{registry}, kernel_{kernel}, comm_{comm, needs(kernel)} {}

  [[nodiscard]] std::optional<std::string> refusal() const override { return comm_.refusal(); }

  void enqueue(const Operands& data, RawStream stream) override {
    const Symmetric send{registry_.find(data.send)};
    const Symmetric recv{registry_.find(data.recv)};
    const Count element = size_of(data.type);
    const auto bytes = static_cast<std::size_t>(data.count * element);
    const Work work{
        comm_.raw(), send, recv, bytes, {send, recv, bytes, kernel_.wide && bytes % wide_bytes == 0}};
    if (kernel_.route == Route::mapped) {
      auto* kernel = deal_by_stores<std::uint8_t>;
      if (element == 2) kernel = deal_by_stores<std::uint16_t>;
      if (element == 4) kernel = deal_by_stores<std::uint32_t>;
      if (element == 8) kernel = deal_by_stores<std::uint64_t>;
      kernel<<<kernel_.blocks, kernel_threads, 0, stream>>>(work);
    } else {
      nccl::require(nccl::gin);
#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_GIN
      deal_by_puts<<<kernel_.blocks, kernel_threads, 0, stream>>>(work,
                                                                  kernel_.route == Route::mapped_or_network);
#endif
    }
    check_launch();
  }

 private:
  static DeviceComm::Needs needs(const OwnKernel& kernel) {
    const bool by_stores = kernel.route == Route::mapped;
    DeviceComm::Needs needs{.all_peers_mapped = by_stores, .gin_contexts = by_stores ? 0 : 1};
    if (by_stores) needs.resources.lsaBarrierCount = kernel.blocks;
#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_GIN
    if (!by_stores) {
      needs.resources.ginForceEnable = true;
      needs.resources.barrierCount = needs.resources.ginSignalCount = kernel.blocks;
    }
#endif
    return needs;
  }

  const Registry& registry_;
  OwnKernel kernel_;
  DeviceComm comm_;
};

}  // namespace

std::unique_ptr<KernelLease> make_own_all_to_all(ncclComm_t comm, const Registry& registry,
                                                 const OwnKernel& kernel) {
  return std::make_unique<OwnAllToAll>(comm, registry, kernel);
}

}  // namespace shakedown::gpu
#else
namespace shakedown::gpu {

std::unique_ptr<KernelLease> make_own_all_to_all(ncclComm_t, const Registry&, const OwnKernel&) {
  nccl::refuse(nccl::device_api);
}

}  // namespace shakedown::gpu
#endif
