#pragma once

#include <memory>

#include "backend/gpu/vendor.hpp"
#include "platform/device.hpp"

namespace shakedown::gpu {

std::unique_ptr<Stream> make_stream(int device, Priority priority);
std::unique_ptr<Event> make_event(int device);

/// Selects the stream's device on this thread, and returns the handle to launch on.
RawStream select(Stream& stream);

}  // namespace shakedown::gpu
