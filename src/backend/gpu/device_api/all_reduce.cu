// Each rank sums its share of the elements from all ranks' memory, and writes the sums to all of them. One
// thread reads and then writes each element, so it works in place too.

#include "backend/gpu/device_api/device_api.hpp"

#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_DEVICE_API
#include <type_traits>

#include "backend/gpu/device_api/device_comm.cuh"

namespace shakedown::gpu {
namespace {

struct Work {
  ncclDevComm comm;
  Symmetric send;
  Symmetric recv;
  std::size_t bytes;
  WideStretch wide;
};

template <class T, int Lanes>
struct alignas(sizeof(T) * Lanes) Pack {
  T lane[Lanes];
};

struct ByLoads {
  static constexpr bool multimem = false;

  template <class T, int Lanes>
  __device__ static void reduce(const Work& work, std::size_t at) {
    using Unit = Pack<T, Lanes>;
    const int ranks = work.comm.lsaSize;
    // Every rank starts with itself, so that they do not all call on the same peer at once.
    const auto peer = [&](int step) {
      return work.comm.lsaRank + step - (work.comm.lsaRank + step < ranks ? 0 : ranks);
    };
    Unit sum = *work.send.on<const Unit>(peer(0), at);
#pragma unroll 8
    for (int step = 1; step < ranks; ++step) {
      const Unit term = *work.send.on<const Unit>(peer(step), at);
#pragma unroll
      for (int lane = 0; lane < Lanes; ++lane) sum.lane[lane] += term.lane[lane];
    }
    for (int step = 0; step < ranks; ++step) *work.recv.on<Unit>(peer(step), at) = sum;
  }
};

/// The switch adds on the way in, and copies on the way out.
struct ByMultimem {
  static constexpr bool multimem = true;

  template <class T, int Lanes>
  __device__ static void reduce([[maybe_unused]] const Work& work, [[maybe_unused]] std::size_t at) {
#if __CUDA_ARCH__ >= 900
    const auto* from =
        static_cast<const T*>(ncclGetLsaMultimemPointer(work.send.window, work.send.offset + at, work.comm));
    auto* to = static_cast<T*>(ncclGetLsaMultimemPointer(work.recv.window, work.recv.offset + at, work.comm));
    T sum[Lanes];
    // clang-format off
    if constexpr (std::is_same_v<T, double>) {  // has no vector form
      for (int lane = 0; lane < Lanes; ++lane) {
        asm volatile("multimem.ld_reduce.relaxed.sys.global.add.f64 %0, [%1];" : "=d"(sum[lane]) : "l"(from + lane) : "memory");
      }
      for (int lane = 0; lane < Lanes; ++lane) {
        asm volatile("multimem.st.relaxed.sys.global.f64 [%0], %1;" : : "l"(to + lane), "d"(sum[lane]) : "memory");
      }
    } else if constexpr (Lanes == 1) {
      asm volatile("multimem.ld_reduce.relaxed.sys.global.add.f32 %0, [%1];" : "=f"(sum[0]) : "l"(from) : "memory");
      asm volatile("multimem.st.relaxed.sys.global.f32 [%0], %1;" : : "l"(to), "f"(sum[0]) : "memory");
    } else {
      asm volatile("multimem.ld_reduce.relaxed.sys.global.add.v4.f32 {%0, %1, %2, %3}, [%4];"
                   : "=f"(sum[0]), "=f"(sum[1]), "=f"(sum[2]), "=f"(sum[3]) : "l"(from) : "memory");
      asm volatile("multimem.st.relaxed.sys.global.v4.f32 [%0], {%1, %2, %3, %4};"
                   : : "l"(to), "f"(sum[0]), "f"(sum[1]), "f"(sum[2]), "f"(sum[3]) : "memory");
    }
    // clang-format on
#else
    __trap();  // built for a GPU before Hopper; an error, never a result
#endif
  }
};

template <class Way, class T, int Lanes>
__device__ void reduce_stretch(const Work& work, std::size_t begin, std::size_t end) {
  constexpr std::size_t unit = sizeof(T) * Lanes;
  const std::size_t thread =
      (std::size_t{blockIdx.x} * work.comm.lsaSize + work.comm.lsaRank) * blockDim.x + threadIdx.x;
  const std::size_t threads = std::size_t{gridDim.x} * work.comm.lsaSize * blockDim.x;
  for (std::size_t at = begin + thread * unit; at < end; at += threads * unit)
    Way::template reduce<T, Lanes>(work, at);
}

template <class Way, class T>
__global__ void __launch_bounds__(kernel_threads) all_reduce(const __grid_constant__ Work work) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta{}, work.comm, ncclTeamTagLsa{}, blockIdx.x,
                                             Way::multimem};
  barrier.sync(ncclCoopCta{}, cuda::memory_order_acquire);  // every rank's input is ready
  reduce_stretch<Way, T, 1>(work, 0, work.wide.begin);
  reduce_stretch<Way, T, wide_bytes / sizeof(T)>(work, work.wide.begin, work.wide.end);
  reduce_stretch<Way, T, 1>(work, work.wide.end, work.bytes);
  barrier.sync(ncclCoopCta{}, cuda::memory_order_acq_rel);  // every rank's share has arrived
}

using Kernel = void (*)(Work);

Kernel kernel_for(DataType type, bool multimem) {
  using enum DataType;
  if (type == float32) return multimem ? all_reduce<ByMultimem, float> : all_reduce<ByLoads, float>;
  if (type == float64) return multimem ? all_reduce<ByMultimem, double> : all_reduce<ByLoads, double>;
  if (!multimem) {
    // Signed integers add as the unsigned do, without the undefined overflow.
    if (type == int8 || type == uint8) return all_reduce<ByLoads, std::uint8_t>;
    if (type == int32 || type == uint32) return all_reduce<ByLoads, std::uint32_t>;
    if (type == int64 || type == uint64) return all_reduce<ByLoads, std::uint64_t>;
    if (type == float16) return all_reduce<ByLoads, __half>;
  }
  throw InternalError{"no device-API kernel sums this type"};
}

class OwnAllReduce final : public KernelLease {
 public:
  OwnAllReduce(ncclComm_t comm, const Registry& registry, const OwnKernel& kernel)
      : registry_{registry}, kernel_{kernel}, comm_{comm, needs(kernel)} {}

  [[nodiscard]] std::optional<std::string> refusal() const override { return comm_.refusal(); }

  void enqueue(const Operands& data, RawStream stream) override {
    const Symmetric send{registry_.find(data.send)};
    const Symmetric recv{registry_.find(data.recv)};
    const auto bytes = static_cast<std::size_t>(data.count * size_of(data.type));
    const Work work{comm_.raw(), send, recv, bytes, {send, recv, bytes, kernel_.wide}};
    kernel_for(
        data.type,
        kernel_.route == OwnKernel::Route::multimem)<<<kernel_.blocks, kernel_threads, 0, stream>>>(work);
    check_launch();
  }

 private:
  static DeviceComm::Needs needs(const OwnKernel& kernel) {
    DeviceComm::Needs needs{.all_peers_mapped = true};
    needs.resources.lsaBarrierCount = kernel.blocks;
    needs.resources.lsaMultimem = kernel.route == OwnKernel::Route::multimem;
    return needs;
  }

  const Registry& registry_;
  OwnKernel kernel_;
  DeviceComm comm_;
};

}  // namespace

std::unique_ptr<KernelLease> make_own_all_reduce(ncclComm_t comm, const Registry& registry,
                                                 const OwnKernel& kernel) {
  return std::make_unique<OwnAllReduce>(comm, registry, kernel);
}

}  // namespace shakedown::gpu
#else
namespace shakedown::gpu {

std::unique_ptr<KernelLease> make_own_all_reduce(ncclComm_t, const Registry&, const OwnKernel&) {
  nccl::refuse(nccl::device_api);
}

}  // namespace shakedown::gpu
#endif
