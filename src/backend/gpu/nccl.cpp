#include "backend/gpu/nccl.hpp"

#include <filesystem>

#include "base/error.hpp"

// Weak, so that a program built against new headers still starts with an older library.
#pragma weak ncclAlltoAll
#pragma weak ncclGather
#pragma weak ncclScatter

namespace shakedown::gpu::nccl {
namespace {

void require(const Feature& feature) {
  if (!has(feature)) throw CannotRun{"{}", lacks(feature).value_or("")};
}

}  // namespace

void check(ncclResult_t result, std::source_location at) {
  if (result == ncclSuccess) return;
  // Scripts search logs for "Test NCCL failure", on RCCL too.
  throw CommError{"Test NCCL failure {}:{} '{} / {}'",
                  std::filesystem::path{at.file_name()}.filename().string(), at.line(),
                  ncclGetErrorString(result), ncclGetLastError(nullptr)};
}

int library_version() {
  static const int version = [] {
    int code = 0;
    check(ncclGetVersion(&code));
    return code;
  }();
  return version;
}

std::string describe_version(int code) {
  return text("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

bool has(const Feature& feature) {
  return library_version() >= feature.since && (!feature.needs_headers || header_version >= feature.since);
}

std::optional<std::string> lacks(const Feature& feature) {
  if (has(feature)) return std::nullopt;
  const bool old_library = library_version() < feature.since;
  return text("{} {} is needed for {}, and {} {}", library_name, describe_version(feature.since),
              feature.name, old_library ? "the loaded library is" : "this program was built against",
              describe_version(old_library ? library_version() : header_version));
}

ncclDataType_t native(DataType type) {
  // DataType lists the types in the library's order, which its ABI fixes.
  static_assert(static_cast<int>(DataType::float32) == ncclFloat32);
  static_assert(static_cast<int>(DataType::bfloat16) == ncclBfloat16);
  if (type == DataType::float8_e4m3 || type == DataType::float8_e5m2) require(fp8);
  return static_cast<ncclDataType_t>(type);
}

#if NCCL_VERSION_CODE >= 22800
void all_to_all(const void* send, void* recv, Count count, DataType type, ncclComm_t comm, RawStream stream) {
  require(dealing_calls);
  check(ncclAlltoAll(send, recv, count, native(type), comm, stream));
}
void gather(const void* send, void* recv, Count count, DataType type, int root, ncclComm_t comm,
            RawStream stream) {
  require(dealing_calls);
  check(ncclGather(send, recv, count, native(type), root, comm, stream));
}
void scatter(const void* send, void* recv, Count count, DataType type, int root, ncclComm_t comm,
             RawStream stream) {
  require(dealing_calls);
  check(ncclScatter(send, recv, count, native(type), root, comm, stream));
}
#else
void all_to_all(const void*, void*, Count, DataType, ncclComm_t, RawStream) { require(dealing_calls); }
void gather(const void*, void*, Count, DataType, int, ncclComm_t, RawStream) { require(dealing_calls); }
void scatter(const void*, void*, Count, DataType, int, ncclComm_t, RawStream) { require(dealing_calls); }
#endif

}  // namespace shakedown::gpu::nccl
