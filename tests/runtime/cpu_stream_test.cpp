#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <future>

#include "backend/cpu/backend.hpp"
#include "backend/cpu/device.hpp"
#include "base/host.hpp"

namespace shakedown::cpu {
namespace {

class CpuStreams : public testing::Test {
 public:
  std::unique_ptr<Backend> backend = make_backend({});
  std::unique_ptr<Device> device = backend->open({});
  std::unique_ptr<Event> event = device->make_event();
  std::promise<void> gate;
  std::unique_ptr<Stream> one = device->make_stream(Priority::normal);
  std::unique_ptr<Stream> other = device->make_stream(Priority::background);
};

TEST_F(CpuStreams, RunWithoutBeingWaitedFor) {
  one->call([&] { gate.set_value(); });
  EXPECT_EQ(gate.get_future().wait_for(std::chrono::minutes{1}), std::future_status::ready);
}

TEST_F(CpuStreams, CatchingUpWaitsForQueuedWorkAndTellsOfAnyFailure) {
  auto& stream = dynamic_cast<CpuStream&>(*one);
  int steps = 0;
  for (int round = 1; round <= 1000; ++round) {
    stream.call([&] { ++steps; });
    stream.catch_up();
    ASSERT_EQ(steps, round);
  }
  other->call([] { throw DeviceError{"broken"}; });
  EXPECT_THROW(other->synchronize(), DeviceError);
  EXPECT_THROW(stream.catch_up(), DeviceError);
}

TEST_F(CpuStreams, AWaitKeepsThePointItWasGiven) {
  int value = 0;
  int seen = -1;
  one->call([&] {
    gate.get_future().wait();
    value = 1;
  });
  one->record(*event);
  other->wait(*event);
  other->call([&] { seen = value; });

  const auto idle = device->make_stream(Priority::urgent);
  idle->record(*event);
  event->synchronize();
  gate.set_value();
  other->synchronize();
  EXPECT_EQ(seen, 1);
}

TEST_F(CpuStreams, AFailedStepStopsAllLaterWorkAndReachesWhoeverWaits) {
  bool ran = false;
  one->call([] { throw DeviceError{"broken"}; });
  one->record(*event);
  other->wait(*event);
  other->call([&] { ran = true; });
  EXPECT_THROW(other->synchronize(), DeviceError);
  EXPECT_THROW(event->synchronize(), DeviceError);
  EXPECT_THROW(one->synchronize(), DeviceError);
  EXPECT_FALSE(ran);
}

TEST_F(CpuStreams, BackgroundWorkIsNicer) {
  const int own = getpriority(PRIO_PROCESS, 0);
  int theirs = 0;
  other->call([&] { theirs = getpriority(PRIO_PROCESS, 0); });
  other->synchronize();
  EXPECT_EQ(theirs, std::min(own + 10, 19));
}

TEST_F(CpuStreams, MemoryIsAlignedAndBudgeted) {
  const Count before = device->free_bytes();
  for (const Count bytes : {Count{0}, Count{1}, 5 * mebibyte}) {
    const Memory memory = device->allocate(bytes, MemoryKind::device);
    EXPECT_EQ(std::bit_cast<std::uintptr_t>(memory.get()) % 256, 0);
    EXPECT_EQ(device->free_bytes(), before - bytes);
  }
  EXPECT_THROW(device->allocate(before + 1, MemoryKind::device), CannotRun);
}

TEST_F(CpuStreams, RanksDivideTheCoresAndKeepAtLeastOne) {
  const int cores = std::min(static_cast<int>(allowed_cores().size()), core_quota().value_or(1 << 20));
  EXPECT_EQ(dynamic_cast<CpuDevice&>(*device).cores(), cores);
  const auto crowded = backend->open({.ranks_on_cores = 10'000});
  EXPECT_EQ(dynamic_cast<CpuDevice&>(*crowded).cores(), 1);
}

TEST(CpuJitter, ExposesAMissingWait) {
  const auto backend = make_backend({}, {.jitter = {.seed = 1, .longest = std::chrono::milliseconds{2}}});
  const auto device = backend->open({});
  const auto writer = device->make_stream(Priority::normal);
  const auto reader = device->make_stream(Priority::normal);
  std::atomic<int> written = -1;
  int stale_reads = 0;
  for (int round = 0; round < 50; ++round) {
    writer->call([&, round] { written = round; });
    reader->call([&, round] { stale_reads += written == round ? 0 : 1; });
    reader->synchronize();
    writer->synchronize();
  }
  EXPECT_GT(stale_reads, 0);
}

}  // namespace
}  // namespace shakedown::cpu
