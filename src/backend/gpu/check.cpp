#include "backend/gpu/check.hpp"

#include <filesystem>

#include "base/error.hpp"

namespace shakedown::gpu {

void fail(const char* reason, std::source_location at) {
  // Scripts search logs for "Test CUDA failure".
  throw DeviceError{"Test {} failure {}:{} '{}'", runtime_name,
                    std::filesystem::path{at.file_name()}.filename().string(), at.line(), reason};
}

void check(Status status, std::source_location at) {
  if (status != success) fail(describe(status), at);
}

}  // namespace shakedown::gpu
