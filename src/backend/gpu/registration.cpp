#include "backend/gpu/registration.hpp"

#include <functional>

#include "backend/gpu/nccl_newer.hpp"

namespace shakedown::gpu {

class Registry::EntryLease final : public Lease {
 public:
  EntryLease(Registry& registry, const Entry& entry)
      : registry_{registry}, entry_{registry.entries_.insert(registry.entries_.end(), entry)} {}
  EntryLease(const EntryLease&) = delete;
  EntryLease& operator=(const EntryLease&) = delete;
  ~EntryLease() override {
    if (entry_->handle != nullptr) nccl::deregister_memory(entry_->how, registry_.comm_, entry_->handle);
    registry_.entries_.erase(entry_);
  }

  [[nodiscard]] void** handle() const { return &entry_->handle; }

  [[nodiscard]] std::optional<std::string> refusal() const override {
    if (entry_->handle != nullptr) return std::nullopt;
    return text("{} offers no {} between these ranks", nccl::library_name,
                entry_->how == Registration::local ? nccl::registration.name : nccl::windows.name);
  }

 private:
  Registry& registry_;
  std::list<Entry>::iterator entry_;
};

std::unique_ptr<Lease> Registry::add(void* data, Count bytes, Registration how) {
  auto lease = std::make_unique<EntryLease>(*this, Entry{static_cast<const std::byte*>(data), bytes, how});
  nccl::register_memory(how, comm_, data, bytes, lease->handle());
  return lease;
}

WindowAddress Registry::find(const void* address) const {
  const std::less<> before;
  for (const Entry& entry : entries_) {
    const bool holds = !before(address, entry.data) && before(address, entry.data + entry.bytes);
    if (holds && entry.how == Registration::symmetric && entry.handle != nullptr) {
      return {entry.handle, static_cast<std::size_t>(static_cast<const std::byte*>(address) - entry.data)};
    }
  }
  throw InternalError{"an operand of a device-API kernel lies in no symmetric window"};
}

}  // namespace shakedown::gpu
