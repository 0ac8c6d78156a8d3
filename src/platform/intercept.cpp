#include "platform/intercept.hpp"

#include <vector>

namespace shakedown {
namespace {

class InterceptedBackend final : public Backend {
 public:
  InterceptedBackend(Backend& inner, BackendHook& hook) : inner_{inner}, hook_{hook} {}

  [[nodiscard]] std::map<std::string, std::string> versions() const override { return inner_.versions(); }
  [[nodiscard]] std::optional<int> gpu_count() const override { return inner_.gpu_count(); }
  std::unique_ptr<Device> open(const DeviceRequest& request) override { return inner_.open(request); }
  void group(const std::function<void()>& calls) override { hook_.group(inner_, calls); }
  std::unique_ptr<CommFactory> comm_factory(World& world, Device& device) override {
    return inner_.comm_factory(world, device);
  }

  std::vector<std::unique_ptr<Comm>> connect(World& world, std::span<const Seat> seats,
                                             Waiting waiting) override {
    const Stopwatch connecting;
    std::vector<std::unique_ptr<Comm>> comms = inner_.connect(world, seats, waiting);
    hook_.connected(world, seats, comms, connecting.seconds());
    return comms;
  }

 private:
  Backend& inner_;
  BackendHook& hook_;
};

}  // namespace

std::unique_ptr<Backend> intercept(Backend& inner, BackendHook& hook) {
  return std::make_unique<InterceptedBackend>(inner, hook);
}

}  // namespace shakedown
