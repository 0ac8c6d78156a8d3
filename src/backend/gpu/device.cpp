#include "backend/gpu/device.hpp"

#include <algorithm>
#include <utility>

#include "backend/gpu/check.hpp"
#include "backend/gpu/stream.hpp"
#include "base/error.hpp"

namespace shakedown::gpu {

GpuDevice::GpuDevice(int index, int sharers, std::shared_ptr<const CommWatch> watch)
    : sharers_{sharers}, watch_{std::move(watch)}, info_{.index = index} {
  select();
  check(get_properties(&properties_, index));
  info_.name = static_cast<const char*>(properties_.name);
  info_.pci_address =
      text("{:04x}:{:02x}:{:02x}.0", properties_.pciDomainID, properties_.pciBusID, properties_.pciDeviceID);
  for (const char byte : properties_.uuid.bytes)
    info_.uuid += text("{:02x}", static_cast<unsigned char>(byte));
  info_.memory_bytes = static_cast<Count>(properties_.totalGlobalMem) / sharers;
}

void GpuDevice::select() const { check(set_device(info_.index)); }

Count GpuDevice::free_bytes() const {
  select();
  std::size_t free = 0;
  std::size_t total = 0;
  check(memory_info(&free, &total));
  return static_cast<Count>(free) / sharers_;
}

Memory GpuDevice::allocate(Count bytes, MemoryKind kind) {
  select();
  const bool pinned = kind == MemoryKind::pinned;
  void* memory = nullptr;
  const Status status = (pinned ? allocate_pinned : gpu::allocate)(&memory, std::max<Count>(bytes, 1));
  if (status == out_of_memory) {
    (void)take_last_error();  // or the next kernel launch would be blamed
    throw CannotRun{"cannot allocate {} of {} memory for GPU {}", describe_bytes(bytes),
                    pinned ? "pinned host" : "device", info_.index};
  }
  check(status);
  // A dead device fails here too; the first error is the one to report.
  return {memory, [pinned](void* old) { (void)(pinned ? release_pinned(old) : release(old)); }};
}

std::unique_ptr<Stream> GpuDevice::make_stream(Priority priority) {
  return gpu::make_stream(info_.index, priority, watch_);
}

std::unique_ptr<Event> GpuDevice::make_event() { return gpu::make_event(info_.index, watch_); }

}  // namespace shakedown::gpu
