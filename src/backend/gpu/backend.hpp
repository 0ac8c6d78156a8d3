#pragma once

#include <memory>

#include "platform/backend.hpp"

namespace shakedown::gpu {

std::unique_ptr<Backend> make_backend(const BackendOptions& options);

}  // namespace shakedown::gpu
