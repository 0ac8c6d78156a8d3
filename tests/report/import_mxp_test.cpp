// The logs of HPL-MxP.

#include "report/fixtures.hpp"
#include "report/groups.hpp"
#include "report/report.hpp"

namespace shakedown::test {
namespace {

using record::Status;

record::LinpackResult only_solve_in(const std::string& log) {
  const record::Document document = imported(log);
  EXPECT_EQ(document.results.size(), 1U) << log;
  return std::get<record::LinpackResult>(document.results.at(0));
}

Words tests_in(const std::string& log) {
  Words tests;
  for (const record::Result& result : imported(log).results) tests.emplace_back(record::test_of(result));
  return tests;
}

TEST(MxpLog, OfNvidiaGivesTheScoreAndNotTheRateOfTheLu) {
  const record::LinpackResult solve = only_solve_in(log_fixture("nvidia_mxp.log"));
  EXPECT_EQ(std::tie(solve.test, solve.status, solve.n, solve.nb, solve.p, solve.q, solve.ranks, solve.gflops,
                     solve.residual),
            std::tuple("linpack_mxp", Status::pass, 100000, 1024, 2, 1, 2, 5e5, 1e-3));
  EXPECT_EQ(
      std::tie(solve.mixed.lu_gflops, solve.mixed.iterations, solve.mixed.update_format, solve.mixed.matrix),
      std::tuple(8e5, 2, "FP16", ""));
  EXPECT_NEAR(solve.seconds.value(), 1.333, 1e-3);
  EXPECT_EQ(solve.progress.at(1).gflops, 833e3);
}

TEST(MxpLog, OfRochplGivesOneSolveForItsScoreAndItsRow) {
  const record::LinpackResult solve = only_solve_in(log_fixture("rochpl_mxp.log"));
  EXPECT_EQ(std::tie(solve.test, solve.status, solve.n, solve.ranks, solve.gflops, solve.residual),
            std::tuple("linpack_mxp", Status::pass, 60000, 2, 9e4, 0.02));
  EXPECT_EQ(std::tie(solve.mixed.iterations, solve.mixed.update_format, solve.mixed.matrix),
            std::tuple(1, "FP16", "dominant"));
  EXPECT_EQ(solve.mixed.steps.at(0).norm, 2e-6);
}

TEST(MxpLog, FailsWhatTheRulesDoNotAllow) {
  const std::vector<std::tuple<const char*, const char*, const char*, Status>> cases{
      {"nvidia_mxp.log", "PASSED", "FAILED", Status::fail},
      {"nvidia_mxp.log", "1.000000E-03", "1.700000E+01", Status::fail},
      {"nvidia_mxp.log", "1.000000E-03", "-NAN", Status::fail},
      {"nvidia_mxp.log", "iteration  2", "iteration 51", Status::fail},
      {"nvidia_mxp.log", "iteration  2", "iteration 50", Status::pass},
      {"nvidia_mxp.log", "5.0000e+05", "inf", Status::incomplete},
      {"nvidia_mxp.log", "...... PASSED", "", Status::incomplete},
      {"rochpl_mxp.log", "...... PASSED", "...... FAILED", Status::fail},
      {"rochpl_mxp.log", "0.0200000", "nan", Status::fail},
      {"rochpl_mxp.log", "step=  1", "step= 51", Status::fail},
      {"rochpl_mxp.log", "step=  1", "step= 50", Status::pass}};
  for (const auto& [name, before, after, status] : cases) {
    EXPECT_EQ(only_solve_in(replaced(log_fixture(name), before, after)).status, status)
        << name << ": " << after;
  }
}

TEST(MxpLog, OnEasierTermsThanTheRulesIsInconclusive) {
  const auto status = [](const std::string& log) { return judge(imported(log)).exit_status; };
  const std::string loose = replaced(log_fixture("nvidia_mxp.log"), "1.600000E+01", "1.0E+09");
  EXPECT_EQ(status(loose), 0);
  EXPECT_EQ(status(replaced(loose, "1.000000E-03", "5.0E+03")), 8);
  EXPECT_EQ(status(replaced(loose, "FP16", "FP8")), 8);
  const std::string rochpl = "- Computational tests pass if scaled residuals are less than 1000000.0\n" +
                             log_fixture("rochpl_mxp.log");
  EXPECT_EQ(status(rochpl), 0);
  EXPECT_EQ(status(replaced(rochpl, "0.0200000", "5000.0")), 8);
}

TEST(MxpLog, ThatIsCutNeverPasses) {
  // rocHPL-MxP's standard output alone is a whole log, so the cuts of its file begin at the table.
  for (const auto& [name, from, last] : {std::tuple{"nvidia_mxp.log", " ****** test 1", "test 1 of 1 done"},
                                         {"rochpl_mxp.log", "Gflops", "skipped because"}}) {
    const std::string log = log_fixture(name);
    for (std::size_t end = log.find(from); end < log.find(last); ++end) {
      ASSERT_EQ(judge(imported(log.substr(0, end))).exit_status, 8) << log.substr(0, end);
      ASSERT_THAT(tests_in(log.substr(0, end)), testing::Each("linpack_mxp")) << log.substr(0, end);
    }
  }
  EXPECT_EQ(only_solve_in("# refinement: step=0, ||r||=1, residual=1e9\n").status, Status::incomplete);
}

TEST(MxpLog, OfNvidiaHasAResultForEachLoopAndMissesNoTest) {
  const std::string log = log_fixture("nvidia_mxp.log");
  const std::size_t first = log.find(" ****** test loop");
  const std::size_t last = log.find(" ****** test 1 of 1 done");
  const std::string loop = replaced(log.substr(first, last - first), "PASSED", "FAILED");
  EXPECT_THAT(statuses_in(log.substr(0, last) + loop + log.substr(last)),
              ElementsAre(Status::pass, Status::fail));
  EXPECT_THAT(statuses_in(replaced(log, "test 1 of 1", "test 1 of 2")),
              ElementsAre(Status::pass, Status::incomplete));
  const record::Document killed =
      imported(log.substr(0, log.find("LU seconds")) + "srun: error: n01: task 1: Killed\n" + log);
  EXPECT_THAT(killed.jobs.at(0).error, HasSubstr("task 1: Killed"));
  EXPECT_EQ(record::status_of(killed.results.at(1)), Status::pass);
}

TEST(MxpLog, IsNeverReadAsFp64) {
  const std::string fp64 = log_fixture("hpl.log");
  const std::string nvidia = log_fixture("nvidia_mxp.log");
  const std::string rochpl = log_fixture("rochpl_mxp.log");
  for (const std::string& mixed :
       {nvidia, nvidia.substr(nvidia.find(" Prog=")), nvidia.substr(0, nvidia.find("LU seconds")), rochpl,
        rochpl.substr(rochpl.find("T/V")), rochpl.substr(0, rochpl.find("T/V"))}) {
    EXPECT_THAT(tests_in(fp64 + mixed), ElementsAre("linpack", "linpack", "linpack_mxp")) << mixed;
    EXPECT_THAT(tests_in(mixed + fp64), ElementsAre("linpack_mxp", "linpack", "linpack")) << mixed;
    EXPECT_THAT(tests_in("Final Score: 7.0e+02 GFLOPS\nResidual Check: PASSED\n" + mixed),
                ElementsAre("linpack", "linpack_mxp"))
        << mixed;
  }
  EXPECT_THAT(tests_in(rochpl.substr(0, rochpl.find("T/V")) +
                       "Final Score: 3.0e+05 GFLOPS\nResidual Check: PASSED\n" +
                       "Final Score: 7.0e+02 GFLOPS\nResidual Check: PASSED\n")
                  .back(),
              "linpack");
  EXPECT_THAT([&] { imported("HPL-AI-NVIDIA 1.0.0\n" + rochpl.substr(rochpl.find("T/V"))); },
              testing::ThrowsMessage<UsageError>(HasSubstr("HPL-AI")));
}

TEST(MxpLog, HasItsOwnSectionOfThePage) {
  const std::string page = report::html(imported(log_fixture("hpl.log") + log_fixture("nvidia_mxp.log")));
  const std::size_t section = page.find("id=\"linpack_mxp\"");
  ASSERT_NE(section, std::string::npos);
  EXPECT_THAT(page.substr(0, section), AllOf(HasSubstr(">12000<"), Not(HasSubstr(">100000<"))));
  EXPECT_THAT(page.substr(section),
              AllOf(HasSubstr("FP16, LU alone 800 TFLOP/s, 2 iterations"), Not(HasSubstr(">12000<"))));
}

TEST(MxpLog, IsComparedOnlyWithItsOwnPrecision) {
  const std::string half = log_fixture("nvidia_mxp.log");
  const std::string fp64 = replaced(log_fixture("hpl.log"), "12000   128     2     3", "100000 1024 2 1");
  Words titles;
  for (const auto& group :
       report::groups_of(imported(join({half, replaced(half, "FP16", "FP8"), half, fp64}, ""))))
    titles.push_back(group.title());
  EXPECT_THAT(titles, ElementsAre("linpack_mxp, 2 ranks, NB=1024 2x1, FP16, N=100000",
                                  "linpack_mxp, 2 ranks, NB=1024 2x1, FP8, N=100000", testing::_,
                                  "linpack, 2 ranks, NB=1024 2x1, N=100000"));
}

}  // namespace
}  // namespace shakedown::test
