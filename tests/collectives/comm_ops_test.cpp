#include "collectives/programs.hpp"
#include "support/skip.hpp"

namespace shakedown::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::MatchesRegex;

Words summaries(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome;
  Words lines = lines_of(outcome.out);
  std::erase_if(lines, [](const std::string& line) { return !line.starts_with("SUMMARY"); });
  return lines;
}

TEST(CommOps, SummarisesEachSize) {
  const Words lines = summaries(run(on_cpu("comm_ops_perf init --nthreads 4 -i 3")));
  ASSERT_EQ(lines.size(), 3);
  EXPECT_THAT(
      lines[1],
      MatchesRegex("SUMMARY: Comm size    2,        NCCL ncclCommInitRankScalable: Max [ 0-9.]{8} ms, "
                   "Avg [ 0-9.]{8} ms, Stddev [ 0-9.]{8} ms, Collectives   3"));
}

TEST(CommOps, ResizesThroughMpi) {
  SKIP_WITHOUT_MPI();
  for (const auto& [op, call] :
       {std::pair{"split", "ncclCommSplit"}, {"shrink", "ncclCommShrink"}, {"grow", "ncclCommGrow"}}) {
    const Words lines =
        summaries(run(on_cpu(std::string{"comm_ops_perf -A -r step-1 -s step-1 "} + op, {}, 3)));
    EXPECT_THAT(lines, Contains(HasSubstr(call)).Times(2));
    EXPECT_THAT(lines, Contains(MatchesRegex(".*ncclAllReduce.*Collectives   4")).Times(2));
  }
}

TEST(CommOps, ChecksTheNewCommunicators) {
  const Outcome outcome = run(on_cpu("comm_ops_perf split --nthreads 4 --inject corrupt:rank=3"));
  EXPECT_EQ(outcome.status, 7);
  EXPECT_THAT(outcome.err, HasSubstr("wrong data on rank 3 "));
}

TEST(CommOps, RefusesBadInput) {
  for (const std::string flags :
       {"", "merge", "init -b 2", "init -s half", "split -r fixed", "split -a -S", "init -i 0"}) {
    EXPECT_EQ(run(on_cpu("comm_ops_perf " + flags)).status, 255) << flags;
  }
}

TEST(GinPrograms, RefuseCleanlyWhereTheyCannotRun) {
  EXPECT_EQ(run(on_cpu("ginPutBW_perf")).status, 5);
  EXPECT_EQ(run(on_cpu("ginGetBW_perf --gin_rsm warp")).status, 255);
  EXPECT_TRUE(exists(built("device_api/gin/latency/ginSignalLatency_pingPong_perf")));
  SKIP_WITHOUT_MPI();
  const Outcome outcome = run(on_cpu("ginPutLatency_ping_perf", {}, 2));
  EXPECT_EQ(outcome.status, 6);
  EXPECT_THAT(outcome.err, HasSubstr("GIN is not available"));
}

}  // namespace
}  // namespace shakedown::test
