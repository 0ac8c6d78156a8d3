#include "backend/gpu/device.hpp"

#include <algorithm>
#include <utility>

#include "backend/gpu/call_plan.hpp"
#include "backend/gpu/check.hpp"
#include "backend/gpu/driver.hpp"
#include "backend/gpu/instruction_cache.hpp"
#include "backend/gpu/nccl_newer.hpp"
#include "backend/gpu/pattern_kernels.hpp"
#include "backend/gpu/profiler.hpp"
#include "backend/gpu/stream.hpp"
#include "base/error.hpp"

namespace shakedown::gpu {

GpuDevice::GpuDevice(int index, int sharers, std::shared_ptr<const CommWatch> watch)
    : sharers_{sharers}, watch_{std::move(watch)}, info_{.index = index} {
  select();
  gpu::check(get_properties(&properties_, index));
  info_.name = model_name(properties_);
  info_.pci_address =
      text("{:04x}:{:02x}:{:02x}.0", properties_.pciDomainID, properties_.pciBusID, properties_.pciDeviceID);
  info_.uuid = identity(index, properties_);
  info_.memory_bytes = static_cast<Count>(properties_.totalGlobalMem) / sharers;
}

void GpuDevice::select() const { gpu::check(set_device(info_.index)); }

Count GpuDevice::free_bytes() const {
  select();
  std::size_t free = 0;
  std::size_t total = 0;
  gpu::check(memory_info(&free, &total));
  return static_cast<Count>(free) / sharers_;
}

Memory GpuDevice::allocate(Count bytes, MemoryKind kind) {
  select();
  const Count size = std::max<Count>(bytes, 1);
  if (kind == MemoryKind::registrable) return nccl::allocate(size);

  const bool pinned = kind == MemoryKind::pinned;
  auto* allocator = pinned ? allocate_pinned : gpu::allocate;
  if (kind == MemoryKind::managed) allocator = allocate_managed;
  if (kind == MemoryKind::fine_grained) allocator = allocate_fine_grained;
  void* memory = nullptr;
  const Status status = allocator(&memory, size);
  if (status == out_of_memory) {
    (void)take_last_error();  // or the next kernel launch would be blamed
    throw CannotRun{"cannot allocate {} of {} memory for GPU {}", describe_bytes(bytes),
                    pinned ? "pinned host" : "device", info_.index};
  }
  gpu::check(status);
  // A dead device fails here too; the first error is the one to report.
  return {memory, [pinned](void* old) { (void)(pinned ? release_pinned(old) : release(old)); }};
}

std::unique_ptr<Stream> GpuDevice::make_stream(Priority priority) {
  return gpu::make_stream(info_.index, priority, watch_);
}

std::unique_ptr<Event> GpuDevice::make_event() { return gpu::make_event(info_.index, watch_); }

std::unique_ptr<Stream> GpuDevice::default_stream() {
  return gpu::make_stream(info_.index, std::nullopt, watch_);
}

std::unique_ptr<Stream> GpuDevice::make_masked_stream(std::span<const std::uint32_t> mask) {
  return gpu::make_masked_stream(info_.index, mask, watch_);
}

void GpuDevice::flush_instruction_cache(Stream& stream) {
  launch_instruction_cache_flush(properties_, gpu::select(stream));
}

void GpuDevice::begin_range(const char* name) const noexcept { push_range(name); }
void GpuDevice::end_range() const noexcept { pop_range(); }

std::optional<std::string> GpuDevice::lacks(Capability capability) const {
  const bool fnuz = fp8_format(properties_) == Fp8Format::fnuz;
  switch (capability) {
    case Capability::fp8:
      if (fp8_format(properties_) == Fp8Format::none) return text("{} has no fp8 arithmetic", info_.name);
      return nccl::lacks(fnuz ? nccl::fnuz_fp8 : nccl::fp8);
    case Capability::ocp_fp8:
      if (fnuz) return text("{} has fp8 in the FNUZ format", info_.name);
      break;
    case Capability::fp8_scaling:
      return fnuz ? nccl::lacks(nccl::fnuz_fp8_scaling) : std::nullopt;
    case Capability::fp8_scaling_alone:  // up to 2.30 at least, it answers "invalid argument"
      return text("{} has no kernel for it", nccl::library_name);
    case Capability::registration:
      return nccl::lacks(nccl::registration);
    case Capability::windows:
      return nccl::lacks(nccl::windows);
    case Capability::efficient_cta_policy:
      return nccl::lacks(nccl::cta_policy);
    case Capability::zero_cta_policy:
      return nccl::lacks(nccl::zero_cta_policy);
    case Capability::own_kernels:
      return nccl::lacks(nccl::device_api);
    case Capability::gin:
      return nccl::lacks(nccl::gin_programs);
    case Capability::bias:
      if (auto reason = nccl::lacks_bias(); reason || adds_bias(properties_)) return reason;
      return text("{} has no kernel for it on {}", nccl::library_name, info_.name);
    case Capability::call_plans:
      return lacks_call_plans();
    case Capability::fine_grained_memory:
    case Capability::compute_unit_masks:
    case Capability::instruction_cache_flush:
      return std::optional<std::string>{lacks_amd_extensions};
    case Capability::graphs:
    case Capability::default_stream:
    case Capability::memory_kinds:
      break;
  }
  return std::nullopt;
}

void GpuDevice::fill(const Region& region, Stream& stream) { launch_fill(region, gpu::select(stream)); }

void GpuDevice::check(const Region& region, Tally* tally, Stream& stream) {
  launch_check(region, tally, gpu::select(stream));
}

}  // namespace shakedown::gpu
