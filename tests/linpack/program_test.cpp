// rochpl, rochplmxp and `shakedown linpack`, as users start them.

#include <gmock/gmock.h>

#include <regex>

#include "base/format.hpp"
#include "base/words.hpp"
#include "linpack/dat_fixture.hpp"
#include "support/records.hpp"
#include "support/skip.hpp"

namespace shakedown::linpack::test {
namespace {

using namespace shakedown::test;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Linpack : public testing::Test {
 protected:
  Outcome rochpl(Words words, int processes = 0) { return start({"rochpl"}, std::move(words), processes); }
  Outcome rochplmxp(Words words, int processes = 0) {
    return start({"rochplmxp"}, std::move(words), processes);
  }
  Outcome linpack(Words words, int processes = 0) {
    return start({"shakedown", "linpack"}, std::move(words), processes);
  }
  [[nodiscard]] nlohmann::json record() const { return read_record(folder_.file("record.json")); }
  [[nodiscard]] nlohmann::json result() const { return record()["results"].at(0); }

  TempFolder folder_;

 private:
  Outcome start(Words command, Words words, int processes) {
    command.insert(command.end(), {"--backend", "cpu", "--record", "record.json"});
    command.insert(command.end(), std::make_move_iterator(words.begin()),
                   std::make_move_iterator(words.end()));
    return run({.words = command, .processes = processes, .folder = folder_.path()});
  }
};

TEST_F(Linpack, WritesTheReportThatParsersRead) {
  folder_.write("HPL.out", "an older run");
  const Outcome outcome = rochpl({"-N", "200", "-NB", "16", "-P", "2", "-Q", "2"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(
      outcome.out,
      ContainsRegex("\nFinal Score:    [0-9]\\.[0-9]{4}e[-+][0-9]+ GFLOPS \nResidual Check: PASSED \n"));

  const std::string report = read_file(folder_.file("HPL.out"));
  EXPECT_THAT(report, AllOf(HasSubstr("\nN      :     200 \nNB     :      16 \nPMAP   : Column-major"),
                            Not(HasSubstr("older"))));
  const std::string time = R"(\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4})";
  const std::regex rest{
      R"(T/V {16}N    NB     P     Q {15}Time {17}Gflops\n-{80}\n)"
      R"(WC10R2R32 {9}200    16     2     2 [ \d]{15}\.\d\d {14}\d\.\d{3}e[-+]\d\d\n)"
      R"(HPL_pdgesv\(\) start time )" +
      time + R"(\n\nHPL_pdgesv\(\) end time   )" + time +
      R"(\n\n-{80}\n\|\|Ax-b\|\|_oo/\(eps\*\(\|\|A\|\|_oo\*\|\|x\|\|_oo\+\|\|b\|\|_oo\)\*N\)=)"
      R"( {8}0\.\d{7} \.{6} PASSED\n={80}\n\nFinished      1 tests with the following results:\n)"
      R"( {14}1 tests completed and passed residual checks,\n)"
      R"( {14}0 tests completed and failed residual checks,\n)"
      R"( {14}0 tests skipped because of illegal input values\.\n-{80}\n\nEnd of Tests\.\n={80}\n)"};
  const std::size_t header = report.rfind('\n', report.find("Gflops")) + 1;
  EXPECT_TRUE(std::regex_match(report.substr(header), rest)) << report;
}

TEST_F(Linpack, RecordsTheScoreAndTheProfile) {
  const Outcome outcome = linpack({"-N", "500", "-t", "2", "--profile", "-f", "0.5", "--it", "2"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("panel factorisation"));
  EXPECT_EQ(record()["results"].size(), 2);
  const auto solve = result();
  EXPECT_EQ(solve["status"], "pass");
  EXPECT_EQ(solve["q"], 2);
  EXPECT_EQ(solve["method"]["split"], 0.5);
  EXPECT_NEAR(solve["gflops"].get<double>() * solve["seconds"].get<double>(),
              (2.0 / 3 * 500 + 1.5) * 500 * 500 / 1e9, 1e-9);
  EXPECT_GT(solve["phase_seconds"]["update"], 0);
  SKIP_UNLESS(has_schema_checker(), "jsonschema is not installed");
  EXPECT_TRUE(follows_schema(folder_.file("record.json")));
}

TEST_F(Linpack, SweepsGridsUnderMpiWithIdleRanks) {
  SKIP_WITHOUT_MPI();
  folder_.write("HPL.dat", dat_with({{7, "2"}, {8, "8 1"}, {10, "3"}, {11, "2 1 3"}, {12, "2 2 1"}}, "\r\n"));
  const Outcome outcome = rochpl({}, 4);
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("6 tests completed and passed"),
                                 HasSubstr("2 of 4 ranks held none of the matrix")));
  EXPECT_FALSE(std::filesystem::exists(folder_.file("report.txt")));
}

TEST_F(Linpack, SaysWhenBlocksAreTooLargeToReachEveryRank) {
  EXPECT_THAT(linpack({"-N", "100", "-P", "2", "-Q", "2"}).out,
              HasSubstr("3 of 4 ranks held none of the matrix"));
}

TEST_F(Linpack, CombinesProcessesAndThreads) {
  SKIP_WITHOUT_MPI();
  const Outcome outcome = linpack({"-N", "300", "--NB", "20", "-t", "3", "-P", "3"}, 2);
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(result()["q"], 2);
}

TEST_F(Linpack, RefusesAGridLargerThanTheJob) {
  SKIP_WITHOUT_MPI();
  folder_.write("HPL.dat", dat_with({{11, "2"}, {12, "2"}}));
  const Outcome outcome = rochpl({}, 2);
  EXPECT_EQ(outcome.status, 255);
  EXPECT_THAT(outcome.err, HasSubstr("'HPL.dat' line 12: a 2 x 2 grid needs 4 ranks, but the job has 2"));
}

TEST_F(Linpack, FailsAResidualOverTheThreshold) {
  const Outcome outcome = linpack({"-i", folder_.write("in.dat", dat_with({{13, "1e-9"}}))});
  EXPECT_EQ(outcome.status, 7);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("...... FAILED"), HasSubstr("1 tests completed and failed")));
  EXPECT_EQ(record()["status"], "fail");
  EXPECT_EQ(record()["findings"].at(0)["kind"], "wrong");
}

TEST_F(Linpack, CatchesOneRankThatComputesWrongly) {
  const Outcome outcome =
      linpack({"-N", "200", "--NB", "16", "-P", "2", "-Q", "2", "--inject", "corrupt:rank=3"});
  EXPECT_EQ(outcome.status, 7) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("FAILED"), HasSubstr("rill")));
}

TEST_F(Linpack, BurnInCatchesALateFaultEvenUnchecked) {
  const Outcome outcome = linpack({"-i", folder_.write("in.dat", dat_with({{13, "-1"}})), "--duration", "1s",
                                   "--inject", "corrupt:rank=0,after=8"});
  EXPECT_EQ(outcome.status, 7) << outcome.err;
  EXPECT_THAT(record()["findings"].at(0)["summary"].get<std::string>(),
              HasSubstr("differs from that of the first"));
}

TEST_F(Linpack, CallsARunWithoutAThresholdUnchecked) {
  const Outcome outcome = rochpl({"-i", folder_.write("in.dat", dat_with({{13, "0"}}))});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("1 tests completed without checking,"), Not(HasSubstr("PASSED"))));
  EXPECT_EQ(result()["status"], "unchecked");
  EXPECT_EQ(record()["status"], "inconclusive");
}

TEST_F(Linpack, BurnInComparesSolutions) {
  const Outcome outcome = linpack({"-N", "200", "-P", "2", "-Q", "2", "--NB", "16", "--duration", "0.2s"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("drift"));
  EXPECT_GE(result()["burn_in"]["solves"], 2);
  EXPECT_EQ(result()["burn_in"]["differing"], 0);
}

TEST_F(Linpack, DryRunPlansWhatNoMachineHereCouldRun) {
  const Outcome outcome =
      run({.words = {"rochpl", "--dry-run", "-P", "0", "-P", "64", "--ranksQ=64", "-it", "2"}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "N=45312 NB=384 P=64 Q=64 T/V=WC10R2R32\nN=45312 NB=384 P=64 Q=64 T/V=WC10R2R32\n");
}

TEST_F(Linpack, SizesTheMatrixAndTheGridItself) {
  const auto order_for = [&](const std::string& share) {
    const Outcome outcome = linpack({"--dry-run", "-N", share, "-t", "6"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr(" P=2 Q=3"));
    return std::stod(outcome.out.substr(2));
  };
  EXPECT_NEAR(order_for("80%") / order_for("20%"), 2, 0.4);
}

TEST_F(Linpack, SaysWhichOrderWouldFitAndKeepsTheOldReport) {
  folder_.write("HPL.out", "an older run");
  const Outcome outcome = rochpl({"-N", "9000000"});
  EXPECT_EQ(outcome.status, 5);
  EXPECT_THAT(outcome.err, ContainsRegex("N=[1-9][0-9]+ would fit"));
  EXPECT_EQ(read_file(folder_.file("HPL.out")), "an older run");
}

TEST_F(Linpack, RefusesBadInputByName) {
  const std::string itself = dat_with({{3, "itself.dat"}, {4, "8"}});
  folder_.write("itself.dat", itself);
  folder_.write("good.dat", dat_with());
  folder_.write("huge.dat", dat_with() + std::string(1 << 20, '\n'));
  folder_.write("lost.dat", dat_with({{3, "no/such/folder"}, {4, "8"}}));
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "HPL ERROR: cannot read 'HPL.dat'"},
      {{"-i", "."}, "cannot read"},
      {{"-i", "huge.dat"}, "larger than 1.0 MiB"},
      {{"-i", "itself.dat"}, "names itself"},
      {{"-i", "good.dat", "--record", "./good.dat"}, "--record"},
      {{"-N", "9", "--record", "HPL.out"}, "--record"},
      {{"-N", "auto", "-P", "100", "-Q", "100", "--dry-run"}, "too many"},
      {{"-i", "lost.dat"}, "cannot write the report"},
      {{"-N", "5e2"}, "-N/--sizeN: '5e2'"},
      {{"-N", "0"}, "-N/--sizeN: '0'"},
      {{"-N", "101%"}, "-N/--sizeN: '101%'"},
      {{"--NB", "1,000"}, "--sizeNB: '1,000'"},
      {{"-N", "9", "-f", "30"}, "-f/--frac: '30'"},
      {{"-N", "9", "--devices", "0,x"}, "--devices: 'x'"},
      {{"-N", "9", "--duration", "2 weeks"}, "--duration"},
      {{"-N", "9", "--duration", "1s", "--it", "2"}, "repeats one solve"},
      {{"-N", "9", "-P", "2", "-Q", "3", "-q", "2"}, "does not divide"},
      {{"-N", "9", "--mixed"}, "'--mixed'"},
      {{"-N", "9", "--fast"}, "'--fast'"}};
  for (const auto& [words, reason] : cases) {
    const Outcome outcome = rochpl(words);
    EXPECT_EQ(outcome.status, 255) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
  EXPECT_EQ(read_file(folder_.file("itself.dat")), itself);
  EXPECT_EQ(read_file(folder_.file("good.dat")), dat_with());
}

TEST_F(Linpack, MixedNamesItsMatrixAndFormatsAndGivesBothRates) {
  for (const auto& [flags, matrix] :
       {std::pair{Words{}, "shifted"}, {{"--matrix", "Dominant"}, "dominant"}}) {
    Words words{"--mixed", "-N", "301", "--NB", "24", "-P", "2", "-Q", "3"};
    append(words, flags);
    const Outcome outcome = linpack(words);
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(
        outcome.out,
        AllOf(HasSubstr(text("matrix {}, factors FP32, updates FP32\n# The LU alone ran at ", matrix)),
              HasSubstr("PASSED")));
    const auto solve = result();
    EXPECT_EQ(solve["test"], "linpack_mxp");
    EXPECT_EQ(solve["matrix"], matrix);
    EXPECT_NEAR(solve["gflops"].get<double>() * solve["seconds"].get<double>(),
                (2.0 / 3 * 301 + 1.5) * 301 * 301 / 1e9, 1e-9);
    EXPECT_GT(solve["lu_gflops"], solve["gflops"]);
    EXPECT_EQ(solve["refinement"].size(), solve["iterations"].get<std::size_t>() + 1);
    EXPECT_GT(solve["refinement"].at(0)["residual"], 16);
    EXPECT_LT(solve["residual"], 16);
  }
  SKIP_UNLESS(has_schema_checker(), "jsonschema is not installed");
  EXPECT_TRUE(follows_schema(folder_.file("record.json")));
}

TEST_F(Linpack, RochplmxpHasThatProgramsOutputAndDefaults) {
  const Outcome outcome = rochplmxp({"-N", "200", "-NB", "16", "--ranksQ", "2"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(
      outcome.out,
      ContainsRegex("\n# refinement: step=1, \\|\\|r\\|\\|=[-+.e0-9]+, residual=[-+.e0-9]+\n(# "
                    "refinement[^\n]*\n)*Final Score:    [-+.e0-9]+ GFLOPS \nResidual Check: PASSED"));
  EXPECT_THAT(
      read_file(folder_.file("HPL-MxP.out")),
      AllOf(
          ContainsRegex(
              "\nWC0 +200 +16 +1 +2 +[0-9.]+ +[0-9]\\.[0-9]{3}e[-+][0-9]+\nHPLMXP_pdgesv\\(\\) start time "),
          HasSubstr("1 tests completed and passed"), Not(HasSubstr("# refinement"))));
  EXPECT_EQ(result()["matrix"], "dominant");
  EXPECT_EQ(rochplmxp({"--dry-run", "-N", "900"}).out, "N=900 NB=2560 P=1 Q=1 T/V=WC0\n");
  EXPECT_EQ(rochplmxp({"--dry-run", "--NB", "64"}).out, "N=61440 NB=64 P=1 Q=1 T/V=WC0\n");
}

TEST_F(Linpack, RochplmxpReadsItsFileUnderMpi) {
  SKIP_WITHOUT_MPI();
  folder_.write("HPL-MxP.dat", mxp_dat_with({{5, "2"}, {6, "37 100"}, {10, "2"}}, "\r\n"));
  const Outcome outcome = rochplmxp({"-P", "2"}, 3);
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("2 tests completed and passed"), HasSubstr("1 of 3 ranks held none")));
}

TEST_F(Linpack, MixedFailsIfTheRefinementDoesNotConverge) {
  const Outcome outcome =
      linpack({"--mixed", "-i", folder_.write("in.dat", mxp_dat_with({{6, "200"}, {12, "1e-300"}}))});
  EXPECT_EQ(outcome.status, 7) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("...... FAILED"), HasSubstr("1 tests completed and failed")));
  EXPECT_EQ(record()["findings"].at(0)["kind"], "wrong");
}

TEST_F(Linpack, MixedCatchesARankThatHoldsNoneOfTheDiagonal) {
  for (const char* matrix : {"shifted", "dominant"}) {
    const Outcome outcome = linpack({"--mixed", "--matrix", matrix, "-N", "900", "--NB", "32", "-P", "2",
                                     "-Q", "2", "--inject", "corrupt:rank=1"});
    EXPECT_EQ(outcome.status, 7) << outcome;
    EXPECT_EQ(record()["findings"].at(0)["kind"], "wrong");
  }
}

TEST_F(Linpack, MixedRefinesAnUncheckedSolveAllTheSame) {
  const Outcome outcome = rochplmxp({"-i", folder_.write("in.dat", mxp_dat_with({{12, "-1"}}))});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, Not(ContainsRegex("PASSED|FAILED")));
  EXPECT_EQ(result()["status"], "unchecked");
  EXPECT_LT(result()["refinement"].back()["residual"], 16);
}

TEST_F(Linpack, MixedRefinesAsFarAsTheRulesAskUnderALooseThreshold) {
  const Outcome outcome = rochplmxp({"-i", folder_.write("in.dat", mxp_dat_with({{12, "1e12"}}))});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_GT(result()["refinement"].front()["residual"], 16);
  EXPECT_LT(result()["residual"], 16);
}

TEST_F(Linpack, MixedRefusesBadInputByName) {
  const std::vector<std::pair<Outcome, std::string>> cases{
      {rochplmxp({"-P", "1"}), "HPL ERROR: cannot read 'HPL-MxP.dat'"},
      {rochplmxp({"-N", "7"}), "at least 8"},
      {rochplmxp({"-N", "9", "-f", "0.5"}), "'-f'"},
      {linpack({"-N", "9", "--matrix", "dominant"}), "needs --mixed"},
      {linpack({"--mixed", "--matrix", "hilbert"}), "'hilbert'"}};
  for (const auto& [outcome, reason] : cases) {
    EXPECT_EQ(outcome.status, 255) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
}

}  // namespace
}  // namespace shakedown::linpack::test
