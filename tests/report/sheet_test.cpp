// The sheet for signing.

#include <random>

#include "base/error.hpp"
#include "report/exports.hpp"
#include "report/fleets.hpp"
#include "report/report.hpp"
#include "report/return_list.hpp"
#include "report/sha256.hpp"

namespace shakedown::test {
namespace {

std::string sheet_in(const std::string& page) { return text_between(page, "<header", "</header>"); }

TEST(Sha256, AgreesWithSha256sumAtEveryLengthOfTheLastBlocks) {
  const TempFolder folder;
  std::mt19937 random{17};  // NOLINT(bugprone-random-generator-seed): the same bytes in every run
  Words command{"sha256sum"};
  std::string expected;
  for (std::string bytes; bytes.size() < 200; bytes += static_cast<char>(random())) {
    command.push_back(folder.write(text("{}", bytes.size()), bytes));
    expected += text("{}  {}\n", report::sha256(bytes), command.back());
  }
  EXPECT_EQ(run({command}).out, expected);
}

TEST(Sheet, TellsWhatWasOrderedAndFoundAndNamesTheRecordsOwnBytes) {
  const TempFolder folder;
  record::Document fleet = faulty_fleet(4);
  fleet.run.started = "2026-01-31T12:00:00Z";
  fleet.check->elapsed = 3725;
  fleet.check->history = {{.started = "2026-01-30T09:00:00Z", .accepted = {"n1 serial S1"}, .elapsed = 61}};
  const std::string path = folder.write("record.json", serialise(fleet) + "\r\n");
  const std::string contract = folder.write(
      "order.yaml", "title: Hall <b>2\norder: PO-4711\nhosts: 4\ngpus: 8\nbios: 1\ngemm_fp64: 45 TFLOP/s\n");
  const Outcome outcome = run({{"shakedown", "report", path, "--expect", contract, "--html", "-"}});
  EXPECT_THAT(sheet_in(outcome.out),
              AllOf(HasSubstr("Hall &lt;b&gt;2 Fail"), HasSubstr("Order PO-4711"),
                    HasSubstr("First check 2026-01-30 09:00:00 UTC, for 1 min 1 s"),
                    HasSubstr("Recheck 2026-01-31 12:00:00 UTC, for 1 h 2 min"),
                    HasSubstr("despite wrong data: n1 serial S1"),
                    HasSubstr("Hosts 4 4 met GPUs of each host 8 8 met BIOS 1 not checked"),
                    testing::ContainsRegex("gemm_fp64 at least 45.0 TFLOP/s 3[0-9.]* TFLOP/s not met"),
                    HasSubstr("8 × NVIDIA H100"), HasSubstr("[slow] rank 11"), HasSubstr("Left out of"),
                    HasSubstr(run({{"sha256sum", path}}).out.substr(0, 64)),
                    HasSubstr("For the supplier Name Date Signature For the customer")));
}

TEST(Sheet, NamesTheGpusThatWereNotTested) {
  const TempFolder folder;
  record::Document host = record::load(source_file("tests/report/records-v1/h100-quick.json"));
  const auto sheet = [&] {
    return sheet_in(
        run({{"shakedown", "report", folder.write("r.json", serialise(host)), "--html", "-"}}).out);
  };
  EXPECT_THAT(sheet(), AllOf(Not(HasSubstr("without a rank")), Not(HasSubstr("hidden"))));
  host.hosts.front().gpus.push_back({.pci_address = "0000:fe:00.0", .index = 1, .serial = "IDLE1"});
  host.hosts.front().gpus_on_bus = 4;
  EXPECT_THAT(sheet(),
              testing::ContainsRegex("Not tested.*GPUs without a rank: .*fe:00.0. serial IDLE1.*hidden"));
}

TEST(ReturnList, GivesALatencyInMicroseconds) {
  const TempFolder folder;
  simulation::Fleet fleet{{.hosts = 1, .level = "quick"}};
  fleet.document().expectations =
      diagnosis::read_contract(folder.write("order.yaml", "latency: {max: 10 us, tolerance: 20%}")).clauses;
  fleet.check();
  const record::Document document = record::parse(serialise(fleet.document()), "");
  const Words cells = split(split(report::return_list_csv(document), '\n').at(1), ',');
  EXPECT_THAT(document.findings.at(0).summary, HasSubstr(text("{:.1f} us, above", std::stod(cells.at(8)))));
  EXPECT_EQ(cells.at(9) + cells.at(10), "12us");
  for (const std::string& shown :
       {report::html(document), report::junit(document), report::summary(document, {})})
    EXPECT_THAT(shown, testing::ContainsRegex("Measured[^0-9]*[0-9.]+ us against 10"));
  EXPECT_THAT(report::return_list_csv(faulty_fleet(4)), HasSubstr(",GB/s,"));
}

TEST(ReturnList, HasNoPartOfAHostThatLacksItsDriver) {
  const auto refused_with = [](const char* error) {
    simulation::Fleet fleet{{.hosts = 2, .level = "quick", .down = {1}}};
    record::Job& refusal = fleet.document().jobs.at(0);
    refusal.exit_status = static_cast<int>(ExitStatus::device);
    refusal.error = error;
    fleet.check();
    EXPECT_EQ(judge(fleet.document()).exit_status, 7) << error;
    return fleet.document();
  };
  for (const char* error :
       {"no CUDA device: the GPU driver is not installed", "there is no /dev/kfd; load it",
        "CUDA driver version is insufficient for CUDA runtime version"}) {
    const record::Document document = refused_with(error);
    EXPECT_THAT(document.findings.at(0).advice, testing::StartsWith("Install or load a GPU driver"));
    EXPECT_THAT(report::return_list(document), testing::IsEmpty());
  }
  const record::Document broken = refused_with("unknown error");
  EXPECT_THAT(broken.findings.at(0).advice, HasSubstr("replaced"));
  EXPECT_EQ(report::return_list(broken).size(), 1U);
}

TEST(Report, JudgesTheVolumeOfTheLiveImage) {
  const TempFolder folder;
  for (const char* name : {"volume/run", "volume/System Volume Information", "volume/died"})
    std::filesystem::create_directories(folder.file(name));
  folder.write("volume/run/record.json", read_file(source_file("tests/report/records-v1/h100-quick.json")));
  for (const char* name : {"run/verdict.txt", "run/progress.txt", "run/kernel.txt", "run/contract.yaml",
                           "Level.txt.txt", "order.YML.txt", "System Volume Information/WPSettings.dat"})
    folder.write(text("volume/{}", name), "words\n");
  for (const char* place : {"volume", "volume/", "volume/run"})
    EXPECT_EQ(run({{"shakedown", "report", folder.file(place)}}).status, 0) << place;
  EXPECT_THAT(run({{"shakedown", "trend", folder.file("volume")}}).out, Not(HasSubstr(".txt")));

  // A boot that left no record must not go unnoticed.
  folder.write("volume/died/verdict.txt", "NO VERDICT\n");
  EXPECT_EQ(run({{"shakedown", "report", folder.file("volume")}}).status, 8);
  EXPECT_THAT(run({{"shakedown", "trend", folder.file("volume")}}).out, HasSubstr("verdict.txt"));
}

TEST(Report, ARepeatCommandJudgesByTheReportsContract) {
  const TempFolder folder;
  record::Document fleet = faulty_fleet(4);
  fleet.criteria.strict = true;
  const Words report{"shakedown", "report", folder.write("record.json", serialise(fleet))};
  EXPECT_THAT(
      run({report}).out,
      AllOf(HasSubstr("--strict"), HasSubstr("Part      GPU 0000:60:00.0 of node0001, serial SIM000011\n")));
  const std::string contract = folder.write("order.yaml", "gpus: 8");
  Words judged = report;
  append(judged, {"--expect", contract});
  EXPECT_THAT(run({judged}).out, AllOf(HasSubstr("--partial --hosts node0001 --expect " + contract),
                                       Not(HasSubstr("--strict"))));
}

TEST(Sheet, AContractIsWrittenOnlyOfAHealthyFleet) {
  const TempFolder folder;
  const std::string contract = folder.write("order.yaml", "gpus: 8\n");
  const Outcome refused = run({{"shakedown", "report", folder.write("bad.json", serialise(faulty_fleet(4))),
                                "--html", folder.file("page.html"), "--write-contract", contract}});
  EXPECT_EQ(refused.status, 255);
  EXPECT_THAT(refused.err, HasSubstr("did not pass"));
  EXPECT_EQ(read_file(contract), "gpus: 8\n");
  EXPECT_FALSE(std::filesystem::exists(folder.file("page.html")));

  const std::string healthy = source_file("tests/report/records-v1/h100-standard.json");
  EXPECT_EQ(run({{"shakedown", "report", healthy, "--write-contract", contract}}).status, 0);
  EXPECT_EQ(run({{"shakedown", "report", healthy, "--expect", contract}}).status, 0);
  folder.write("order.yaml", "ports: 8x400G\n");
  EXPECT_EQ(run({{"shakedown", "report", healthy, "--expect", contract}}).status, 8);
  EXPECT_EQ(run({{"shakedown", "report", healthy, "--expect", contract, "--network", "4x400G"}}).status, 255);
}

}  // namespace
}  // namespace shakedown::test
