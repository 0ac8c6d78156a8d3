// Logs that show faults met in the field, and what `shakedown report` makes of them. Each case runs on logs
// that are generated here, and on the samples where there are those.

#include <regex>

#include "report/fixtures.hpp"
#include "report/generated_logs.hpp"

namespace shakedown::test {
namespace {

struct FieldCase {
  const char* name;
  const char* samples;  ///< for the shell, in samples/field
  Words logs;
  const char* flags;
  int status;
  Words said;
  Words unsaid;
};

constexpr const char* h100 = "NVIDIA H100 80GB HBM3";
constexpr const char* b200 = "NVIDIA B200";
constexpr const char* card = "RTX PRO 6000";

std::string repeated(const std::string& log, int times) { return join(Words(times, log), ""); }

std::string with(const std::string& log, const char* pattern, const char* other) {
  return std::regex_replace(log, std::regex{pattern}, other);
}

std::vector<FieldCase> field_cases() {
  const std::string b200_rails =
      collective_log({"sendrecv", b200, 8, {"n01", "n02"}, gibibyte, {26, 27, 27}});
  const std::string h100_rail = collective_log({"sendrecv", h100, 1, {"n01", "n02"}, gibibyte, {13}});
  const auto pair_on = [](const char* host, double busbw) {
    return collective_log({"sendrecv", card, 2, {host}, 64 * mebibyte, {busbw}});
  };
  const auto three_gpus = [](double busbw) {
    return collective_log({"sendrecv", card, 3, {"n01"}, 16 * mebibyte, {busbw}});
  };
  const auto all_reduce = [](const Words& hosts, double busbw) {
    return collective_log({"all_reduce", b200, 8, hosts, 4 * gibibyte, {busbw, busbw}});
  };
  const std::string nvidia_mxp = log_fixture("nvidia_mxp.log");
  const std::string hypercube = collective_log({"hypercube", b200, 8, {"n01"}, gibibyte, {450, 470}, 4096});
  return {
      {"OneOfFiveSolvesAtHalfSpeed",
       "hpl-fleet-gpu-n0[1-5].log",
       {hpl_log(270e3), hpl_log(272e3), hpl_log(136e3), hpl_log(272e3), hpl_log(273e3)},
       "",
       7,
       {"1 finding", "n03.log: linpack is slow", "272 TFLOP/s"},
       {"n02.log", "fabric manager"}},
      {"PcieGpusUnderTheFloor",
       "floor-pcie-sendrecv-0.04.log",
       {collective_log({"sendrecv", card, 8, {"n01"}, 4 * mebibyte, {0.04, 0.04}})},
       "",
       7,
       {"the floor"}},
      {"B200RailsAt55Percent",
       "fabric-b200-sendrecv-26.6.log",
       {b200_rails},
       "--network 8x400G",
       7,
       {"400 Gb/s"}},
      {"B200RailsOfAnUnknownNetwork",
       "fabric-b200-sendrecv-26.6.log",
       {b200_rails},
       "",
       0,
       {"Speed not judged", "--network"}},
      {"H100RailAt13", "fabric-h100-sendrecv-13.log", {h100_rail}, "--network 8x400G", 7, {"400 Gb/s"}},
      {"H100RailOfAnUnknownNetwork", "fabric-h100-sendrecv-13.log", {h100_rail}, "", 0, {"Speed not judged"}},
      {"H100sWithoutNvlinkUpTo128Mib",
       "h100-128m-slow.log",
       {collective_log({"all_reduce", h100, 8, {"n01"}, 8 * mebibyte, {18, 20, 20}})},
       "",
       7,
       {"H100 SXM"}},
      {"RepeatsOnOneHost",
       "same-host-repeats.log",
       {three_gpus(16) + repeated(three_gpus(0.06), 4)},
       "",
       7,
       {"4 runs on 1 host", "the fastest of 5 runs"}},
      {"TenBadRunsOfOneHost",
       "alike-*.log",
       {repeated(pair_on("n07", 0.04), 5), repeated(pair_on("n07", 0.04), 5),
        pair_on("n01", 37) + pair_on("n02", 38) + pair_on("n03", 37)},
       "",
       7,
       {"1 finding on 1 of 4 hosts", "n07: ", "10 runs on 1 host"},
       {"common setting"}},
      {"TheirHypercubeOnAHealthyHost",
       "hypercube-8-ranks.log",
       {all_reduce({"n01"}, 830) + hypercube},
       "",
       0,
       {"no findings", "known to report wrong values"}},
      {"ABlipAtTheFirstSize",
       "blip-first-size.log",
       {collective_log(
           {"reduce", b200, 8, {"n01", "n02"}, mebibyte, {1.5, 40, 100, 190, 240, 260, 330, 370}})},
       "",
       0,
       {"no findings"}},
      {"OtherTuningIsNoPeer",
       "sharp-peers-[ab].log",
       {"+ export NCCL_COLLNET_ENABLE=1\n" + all_reduce({"n01", "n02"}, 360),
        "+ export NCCL_ALGO=Ring\n" + all_reduce({"n03", "n04"}, 235)},
       "",
       0,
       {"no findings"}},
      {"ACliffBeyondThePeak",
       "cliff-h100-64mib.log",
       {collective_log({"all_reduce", h100, 8, {"n01", "n02"}, 2 * mebibyte, {12, 22, 30, 5}})},
       "",
       7,
       {"falls from"}},
      {"AJobThatDiedEarly",
       "hpl-fleet-gpu-n01.log job-died-early.log",
       {hpl_log(272e3), "Running on n02\n"},
       "",
       8,
       {"1 result correct", ".log: unread"}},
      {"NoAverageLine",
       "no-avg-line-nccl.log",
       {with(all_reduce({"n01", "n02"}, 360), "# Avg.*\n", "")},
       "",
       0},
      {"LabelsWithinTheRows",
       "midrow-label.log",
       {with(
           with("\n" + collective_log({"all_reduce", h100, 8, {"n01", "n02"}, 2 * mebibyte, {12, 22, 30, 5}}),
                "\n", "\n[0] "),
           "-1 ", "-1[0] ")},
       "",
       7,
       {"falls from"}},
      {"NoHostName", "blank-host.log", {pair_on("", 37)}, "", 0, {}, {"on device"}},
      {"AmdsColumn",
       "amd-zen-hpl-1node.log",
       {with(with(hpl_log(8859), "T/V", "T/V SWP"), "WR00C2R4", "WRC11C2R4o 002")},
       "",
       0,
       {"8.86 TFLOP/s"}},
      {"AHypercubeThatSkips",
       "hypercube-3-ranks-no-rows.log",
       {all_reduce({"n01"}, 730), with(hypercube, R"([0-9]+ [0-9]+ float[^#]*(#.*: )4 FAILED)",
                                       "nRanks 3 is not a power of 2, skipping\n$010 OK")},
       "",
       0,
       {"1 skipped", "not a power of 2"}},
      {"CopiesThatMpiDidNotJoin",
       "unjoined-interleaved.log",
       {with(with(pair_on("n01", 0.04), "# Using devices", "# nThread 1 minBytes 8"), "(.*)\n", "$1\n$1\n")},
       "",
       8,
       {"MPI did not join"},
       {"slow"}},
      {"AnOldAllGather",
       "old-allgather-algbw.log",
       {log_fixture("old_all_gather.log")},
       "",
       0,
       {"all_gather"},
       {"hypercube"}},
      {"RcclsJson", "rccl-z.json", {log_fixture("rccl.json")}, "", 0, {"all_reduce"}},
      {"MixedPrecision",
       "hpl-fleet-gpu-n01.log *mxp*.log",
       {hpl_log(272e3), with(hpl_log(2e6), "Finished", "HPLMXP_pdgesv() end time\nFinished")},
       "",
       0,
       {"linpack_mxp", "no findings"}},
      {"OneOfFiveMixedSolvesAtHalfSpeed",
       nullptr,
       {repeated(nvidia_mxp, 4), with(nvidia_mxp, "5.0000e", "2.5000e"),
        with(with(nvidia_mxp, "FP16", "BF16"), "5.0000e", "9.0000e")},
       "",
       7,
       {"1 finding", "n02.log: linpack_mxp is slow", "500 TFLOP/s"}},
      // No sample has these.
      {"AFaultThatSlowsSeveralTestsOnSeveralHosts",
       nullptr,
       {all_reduce({"n01", "n02"}, 100) + b200_rails, with(b200_rails, "n0", "m0"),
        with(with(b200_rails, "n0", "k0"), " 2[67]\\.00", " 9.00")},
       "--network 8x400G",
       7,
       {"2 findings on 6 of 6 hosts", "n01, n02: sendrecv is slow",
        "1 more test is slow; as slow on m01, m02", "k01, k02: "}},
      {"ACollapseOnlyInGroups",
       nullptr,
       {repeated(pair_on("n01", 37), 3) + three_gpus(16) + repeated(three_gpus(0.06), 2)},
       "",
       7,
       {"0 of 3 on 2 ranks, 2 of 3 on 3 ranks"}},
      {"PeersThatWereAsSlowThemselves",
       nullptr,
       {pair_on("n01", 37) + pair_on("n01", 13), pair_on("n02", 13)},
       "",
       8,
       {"inconclusive: slow", "a setting that the logs do not show"}},
      {"PeersThatWereNeverAsSlow",
       nullptr,
       {pair_on("n01", 37) + pair_on("n01", 13), pair_on("n02", 13), pair_on("n03", 37)},
       "",
       7},
      {"TooSlowForAnySetting", nullptr, {pair_on("n01", 37) + pair_on("n01", 5)}, "", 7},
      {"ASlowLogWithoutHostNames", nullptr, {pair_on("", 37), pair_on("", 13)}, "", 7, {"n02.log: sendrecv"}},
      {"TwoHostsWithoutNames", nullptr, {all_reduce({"", ""}, 100)}, "", 0, {"Speed not judged"}},
      {"ManyLogsThatEndEarly",
       nullptr,
       {with(pair_on("n01", 37), "# Out[^$]*", ""), with(all_reduce({"n02"}, 730), "# Out[^$]*", ""),
        with(hpl_log(1e3), "Finished[^$]*", "")},
       "",
       8,
       {"1 finding", "3 tests in 3 logs"}},
      {"TheSameTuningIsAPeer",
       nullptr,
       {all_reduce({"n01", "n02"}, 360), all_reduce({"n03", "n04"}, 235)},
       "",
       7,
       {"n03, n04: "}},
      {"EightB200sAt20", nullptr, {all_reduce({"n01"}, 20)}, "", 7, {"B200"}},
      {"EightB200sAverageAt20", nullptr, {with(all_reduce({"n01"}, 20), "sum", "avg")}, "", 7, {"B200"}},
      {"EightB200sAverageAt300", nullptr, {with(all_reduce({"n01"}, 300), "sum", "avg")}, "", 0},
      {"EightB200sSendIntegersAt20",
       nullptr,
       {with(collective_log({"sendrecv", b200, 8, {"n01"}, gibibyte, {20}}), "float", "int32")},
       "",
       7},
      {"EightH100sThatAreAllDevice0",
       nullptr,
       {with(collective_log({"sendrecv", h100, 8, {"n01"}, 4 * gibibyte, {120}}), "device .", "device 0")},
       "",
       7},
      {"CardsOfTwoHostsAtATenthOfTheFloor",
       nullptr,
       {collective_log({"all_reduce", card, 8, {"n01", "n02"}, gibibyte, {0.3, 0.3}})},
       "--network 1x400G",
       7,
       {},
       {"not judged"}},
      {"HealthyCardsOfTwoHosts",
       nullptr,
       {collective_log({"all_reduce", card, 8, {"n01", "n02"}, gibibyte, {9, 9}})},
       "--network 1x400G",
       0},
      {"EightHealthyB200s", nullptr, {all_reduce({"n01"}, 730)}, "--strict", 0, {"no findings"}},
      {"HealthyH100sAtEverySize",
       nullptr,
       {collective_log({"all_reduce", h100, 8, {"n01"}, 8 * mebibyte, {172, 296, 401, 438, 472, 479}})},
       "--strict",
       0},
      {"HealthyB200Rails",
       nullptr,
       {collective_log({"sendrecv", b200, 8, {"n01", "n02"}, gibibyte, {49, 49.7}})},
       "--network 8x400G --strict",
       0},
      {"HealthyPcieGpus", nullptr, {pair_on("n01", 37) + three_gpus(16)}, "", 0, {"no findings"}},
      {"FiveSolvesAlike", nullptr, Words(5, hpl_log(272e3)), "", 0, {"no findings"}},
      {"WrongValuesOfAnotherCollective",
       nullptr,
       {collective_log({"all_gather", b200, 8, {"n01"}, gibibyte, {600, 630}, 4096})},
       "",
       7,
       {"wrong values"}}};
}

void expect_report(const FieldCase& field, const Path& folder, const std::string& logs) {
  const TempFolder scratch;
  const Outcome outcome = run({.words = {"sh", "-c",
                                         text("{0} import {1} --record {2} >&2; exec {0} report {2} {3}",
                                              shell_line({built("shakedown").string()}), logs,
                                              shell_line({scratch.file("r.json")}), field.flags)},
                               .folder = folder});
  EXPECT_EQ(outcome.status, field.status) << outcome;
  const std::string unwrapped = std::regex_replace(outcome.out, std::regex{R"(\s+)"}, " ");
  for (const std::string& words : field.said) EXPECT_THAT(unwrapped, HasSubstr(words));
  for (const std::string& words : field.unsaid) EXPECT_THAT(unwrapped, Not(HasSubstr(words)));
}

class GeneratedLog : public testing::TestWithParam<FieldCase> {};

TEST_P(GeneratedLog, GetsItsVerdict) {
  const TempFolder folder;
  for (int number = 1; const std::string& log : GetParam().logs)
    folder.write(text("n{:02}.log", number++), log);
  expect_report(GetParam(), folder.path(), "*.log");
}

INSTANTIATE_TEST_SUITE_P(Field, GeneratedLog, testing::ValuesIn(field_cases()),
                         [](const auto& row) { return row.param.name; });

TEST(FieldSamples, GetTheVerdictsOfTheirCases) {
  const Path folder = shared_file("samples/field");
  SKIP_WITHOUT_FILE(folder);
  for (const FieldCase& field : field_cases()) {
    SCOPED_TRACE(field.name);
    if (field.samples) expect_report(field, folder, field.samples);
  }
}

}  // namespace
}  // namespace shakedown::test
