#pragma once

#include <nccl_device.h>

#include <algorithm>
#include <optional>
#include <string>

#include "backend/gpu/check.hpp"
#include "backend/gpu/device_api/device_api.hpp"
#include "backend/gpu/nccl.hpp"

// NCCL's own initialisers leave out the fields that it fills in.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// Weak, so that a program built against new headers still starts with an older library.
#pragma weak ncclCommQueryProperties
#pragma weak ncclDevCommCreate
#pragma weak ncclDevCommDestroy

namespace shakedown::gpu {

/// A communicator as kernels see it.
class DeviceComm {
 public:
  struct Needs {
    ncclDevCommRequirements resources = no_resources();
    bool all_peers_mapped = false;  ///< by loads and stores
    int gin_contexts = 0;           ///< the least that will do
  };

  /// All ranks call.
  DeviceComm(ncclComm_t comm, const Needs& needs) : comm_{comm}, needs_{needs}, refusal_{foreseen_refusal()} {
    if (!refusal_) nccl::check(ncclDevCommCreate(comm, &needs_.resources, &raw_));
  }
  DeviceComm(const DeviceComm&) = delete;
  DeviceComm& operator=(const DeviceComm&) = delete;
  ~DeviceComm() {
    // A dead communicator fails here too; the first error is the one to report.
    if (raw_.nRanks > 0) (void)ncclDevCommDestroy(comm_, &raw_);
  }

  /// Valid from the end of the group in which this was made, as is refusal().
  [[nodiscard]] const ncclDevComm& raw() const { return raw_; }

  [[nodiscard]] std::optional<std::string> refusal() const {
    if (refusal_) return refusal_;
    if (needs_.all_peers_mapped && raw_.lsaSize < raw_.nRanks) {
      return text("only {} of the {} ranks can reach each other's memory", raw_.lsaSize, raw_.nRanks);
    }
    const int contexts = gin_contexts();
    if (contexts >= needs_.gin_contexts) return std::nullopt;
    return contexts == 0
               ? no_gin
               : text("{} GIN contexts are needed, and there are {}", needs_.gin_contexts, contexts);
  }

 private:
  static constexpr const char* no_gin = "these ranks have no GIN, which needs RDMA NICs";

  static ncclDevCommRequirements no_resources() {
#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_PROPERTIES
    return NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
#else
    return {};
#endif
  }

  [[nodiscard]] int gin_contexts() const {
#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_GIN
    return static_cast<int>(raw_.ginContextCount);
#else
    return 0;
#endif
  }

  /// The same on all ranks. An older library tells only by failing.
  [[nodiscard]] std::optional<std::string> foreseen_refusal() const {
#if NCCL_VERSION_CODE >= SHAKEDOWN_NCCL_PROPERTIES
    ncclCommProperties_t properties = NCCL_COMM_PROPERTIES_INITIALIZER;
    nccl::check(ncclCommQueryProperties(comm_, &properties));
    if (!properties.deviceApiSupport) return "NCCL offers no device API between these ranks";
    if (needs_.resources.lsaMultimem && !properties.multimemSupport)
      return "these ranks have no multimem, which needs NVLink switches";
    if (needs_.gin_contexts > 0 && properties.ginType == NCCL_GIN_TYPE_NONE) return no_gin;
#endif
    return needs_.gin_contexts > 0 ? nccl::lacks(nccl::gin) : std::nullopt;
  }

  ncclComm_t comm_;
  Needs needs_;
  std::optional<std::string> refusal_;
  ncclDevComm raw_{};
};

/// The same place in every rank's copy of a window.
struct Symmetric {
  explicit Symmetric(WindowAddress address)
      : window{static_cast<ncclWindow_t>(address.window)}, offset{address.offset} {}

  template <class T>
  __device__ T* on(int mapped_peer, std::size_t bytes_further) const {
    return static_cast<T*>(ncclGetLsaPointer(window, offset + bytes_further, mapped_peer));
  }

  ncclWindow_t window;
  std::size_t offset;
};

inline constexpr int wide_bytes = 16;
inline constexpr int kernel_threads = 512;

/// The stretch of `bytes` that wide accesses can cover in both buffers. What lies around it goes by elements.
struct WideStretch {
  WideStretch(const Symmetric& one, const Symmetric& other, std::size_t bytes, bool wanted) {
    if (!wanted || (one.offset - other.offset) % wide_bytes != 0) return;
    begin = std::min(bytes, (wide_bytes - one.offset % wide_bytes) % wide_bytes);
    end = begin + (bytes - begin) / wide_bytes * wide_bytes;
  }

  std::size_t begin = 0;
  std::size_t end = 0;
};

}  // namespace shakedown::gpu
