#include "backend/gpu/check.hpp"

#include <filesystem>

#include "base/error.hpp"

namespace shakedown::gpu {

void check(Status status, std::source_location at) {
  if (status == success) return;
  // Scripts search logs for "Test CUDA failure".
  throw DeviceError{"Test {} failure {}:{} '{}'", runtime_name,
                    std::filesystem::path{at.file_name()}.filename().string(), at.line(), describe(status)};
}

}  // namespace shakedown::gpu
