#pragma once

// The one place that knows the collectives library's header, its name, and what each version of it can do.
// RCCL has the same API, so everything else says nccl.

#include <nccl.h>

#include <cstdint>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>

#include "backend/gpu/vendor.hpp"
#include "platform/data_type.hpp"

namespace shakedown::gpu::nccl {

inline constexpr std::string_view library_name = "NCCL";

/// Throws a CommError that names the failing line.
void check(ncclResult_t result, std::source_location at = std::source_location::current());

inline constexpr int header_version = NCCL_VERSION_CODE;
int library_version();
/// 22809 is "2.28.9".
std::string describe_version(int code);

/// Something that not every version has.
struct Feature {
  std::string_view name;
  int since = 0;
  bool needs_headers = true;  ///< false if a program built against older headers gets it too
};

inline constexpr Feature fp8{"fp8", 22400};
inline constexpr Feature dealing_calls{"native all-to-all, gather and scatter", 22800};
inline constexpr Feature ranks_sharing_gpu{"several ranks of one process on one GPU", 23007, false};

/// Why `feature` cannot be used, if the headers or the loaded library are too old for it.
std::optional<std::string> lacks(const Feature& feature);
bool has(const Feature& feature);

ncclDataType_t native(DataType type);

// The calls that came after 2.14. Each throws CannotRun unless has() its feature.

void all_to_all(const void* send, void* recv, Count count, DataType type, ncclComm_t comm, RawStream stream);
void gather(const void* send, void* recv, Count count, DataType type, int root, ncclComm_t comm,
            RawStream stream);
void scatter(const void* send, void* recv, Count count, DataType type, int root, ncclComm_t comm,
             RawStream stream);

/// Issues the library calls in `calls` as one.
template <class Calls>
void group(const Calls& calls) {
  check(ncclGroupStart());
  try {
    calls();
  } catch (...) {
    (void)ncclGroupEnd();  // repeats the error that is already on its way
    throw;
  }
  check(ncclGroupEnd());
}

}  // namespace shakedown::gpu::nccl
