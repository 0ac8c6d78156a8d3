#pragma once

#include <memory>

#include "backend/gpu/vendor.hpp"
#include "platform/device.hpp"

namespace shakedown::gpu {

class CommWatch;

class GpuDevice final : public Device {
 public:
  /// `sharers` ranks hold this GPU, and divide its memory evenly.
  GpuDevice(int index, int sharers, std::shared_ptr<const CommWatch> watch);

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] Count free_bytes() const override;
  Memory allocate(Count bytes, MemoryKind kind) override;
  std::unique_ptr<Stream> make_stream(Priority priority) override;
  std::unique_ptr<Event> make_event() override;
  [[nodiscard]] std::optional<std::string> lacks(Capability capability) const override;
  std::unique_ptr<Stream> default_stream() override;
  std::unique_ptr<Stream> make_masked_stream(std::span<const std::uint32_t> mask) override;
  void flush_instruction_cache(Stream& stream) override;
  void begin_range(const char* name) const noexcept override;
  void end_range() const noexcept override;
  void fill(const Region& region, Stream& stream) override;
  void check(const Region& region, Tally* tally, Stream& stream) override;

  [[nodiscard]] const Properties& properties() const { return properties_; }
  [[nodiscard]] int sharers() const { return sharers_; }
  /// Makes this the calling thread's device.
  void select() const;

 private:
  int sharers_;
  std::shared_ptr<const CommWatch> watch_;
  Properties properties_{};
  DeviceInfo info_;
};

}  // namespace shakedown::gpu
