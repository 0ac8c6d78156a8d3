#include "backend/gpu/stream.hpp"

#include <type_traits>
#include <utility>

#include "backend/gpu/check.hpp"
#include "backend/gpu/comm_watch.hpp"

namespace shakedown::gpu {
namespace {

// A dead device fails in these too; the first error is the one to report.
struct DropEvent {
  void operator()(RawEvent event) const noexcept { (void)destroy_event(event); }
};
struct DropStream {
  void operator()(RawStream stream) const noexcept { (void)destroy_stream(stream); }
};

class GpuEvent final : public Event {
 public:
  GpuEvent(int device, std::shared_ptr<const CommWatch> watch) : watch_{std::move(watch)} {
    check(set_device(device));
    RawEvent raw{};
    check(create_event(&raw));
    event_.reset(raw);
  }

  static RawEvent raw(const Event& event) { return dynamic_cast<const GpuEvent&>(event).event_.get(); }

  void synchronize() override {
    watch_->wait([this] { return query_event(event_.get()); });
  }

  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    float milliseconds = 0;
    check(milliseconds_between(&milliseconds, raw(earlier), event_.get()));
    return milliseconds / 1e3;
  }

 private:
  std::shared_ptr<const CommWatch> watch_;
  std::unique_ptr<std::remove_pointer_t<RawEvent>, DropEvent> event_;
};

class GpuStream final : public Stream {
 public:
  GpuStream(int device, Priority priority, std::shared_ptr<const CommWatch> watch)
      : device_{device}, watch_{std::move(watch)} {
    check(set_device(device));
    int lowest = 0;
    int highest = 0;
    check(priority_range(&lowest, &highest));
    constexpr int usual = 0;
    const int level = priority == Priority::urgent ? highest : lowest;
    RawStream raw{};
    check(create_stream(&raw, priority == Priority::normal ? usual : level));
    stream_.reset(raw);
  }

  [[nodiscard]] RawStream selected() const {
    check(set_device(device_));
    return stream_.get();
  }

  void copy(void* to, const void* from, Count bytes) override {
    if (bytes > 0) check(enqueue_copy(to, from, bytes, selected()));
  }

  void fill(void* to, std::byte value, Count bytes) override {
    if (bytes > 0) check(enqueue_fill(to, std::to_integer<int>(value), bytes, selected()));
  }

  void call(std::function<void()> step) override {
    using Step = std::function<void()>;
    auto owned = std::make_unique<Step>(std::move(step));
    const auto run_once = [](void* argument) { (*std::unique_ptr<Step>{static_cast<Step*>(argument)})(); };
    check(enqueue_call(selected(), run_once, owned.get()));
    std::ignore = owned.release();  // run_once owns it now
  }

  void record(Event& event) override { check(record_event(GpuEvent::raw(event), selected())); }
  void wait(const Event& event) override { check(wait_event(selected(), GpuEvent::raw(event))); }
  void synchronize() override {
    watch_->wait([raw = selected()] { return query_stream(raw); });
  }

 private:
  int device_;
  std::shared_ptr<const CommWatch> watch_;
  std::unique_ptr<std::remove_pointer_t<RawStream>, DropStream> stream_;
};

}  // namespace

std::unique_ptr<Stream> make_stream(int device, Priority priority, std::shared_ptr<const CommWatch> watch) {
  return std::make_unique<GpuStream>(device, priority, std::move(watch));
}

std::unique_ptr<Event> make_event(int device, std::shared_ptr<const CommWatch> watch) {
  return std::make_unique<GpuEvent>(device, std::move(watch));
}

RawStream select(Stream& stream) { return dynamic_cast<GpuStream&>(stream).selected(); }

}  // namespace shakedown::gpu
