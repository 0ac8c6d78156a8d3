#include <algorithm>
#include <regex>

#include "collectives/programs.hpp"
#include "support/skip.hpp"

namespace shakedown::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Of 11 collectives, 4 take an operation, and 4 a root; reduce is among both.
constexpr int variants_of_all(int ranks) {
  return 12 * (3 * 6 + 6 * ranks + 3 * ranks + 3 + ((ranks & (ranks - 1)) == 0 ? 1 : 0));
}

TEST(AllCollectives, PassWithEveryTypeOperationAndRootOnThreads) {
  for (const auto& [layout, ranks] : {std::pair{"-g 1", 1}, {"-t 3 -u 1", 3}, {"-t 2 -g 2 -m 2", 4}}) {
    const Outcome outcome = run(
        on_cpu(std::string{"shakedown coll all -d all -o all -r all -n 1 -w 0 -b 1000 -e 2000 "} + layout));
    EXPECT_TRUE(passes(outcome, variants_of_all(ranks))) << layout;
  }
}

TEST(AllCollectives, PassThroughMpi) {
  SKIP_WITHOUT_MPI();
  EXPECT_TRUE(passes(run(on_cpu("shakedown coll all -r 1 -n 1 -w 0 -b 1000 -e 1000", {}, 3)), 10));
  EXPECT_TRUE(passes(run(on_cpu("all_reduce_perf -d all -o all -n 1 -w 0 -b 1000 -e 1000", {}, 2)), 12 * 6));
  EXPECT_TRUE(
      passes(run(on_cpu("shakedown coll all -n 1 -w 0 -b 0 -e 64K -i 64K -t 2 -g 2", {}, 2)), 11 * 2));
}

TEST(Hypercube, KeepsItsStepsInOrderWhenCallsAreGrouped) {
  EXPECT_TRUE(passes(run(on_cpu("hypercube_perf -g 8 -m 3 -n 2 -b 1K -e 1K --check-every")), 1));
}

TEST(Hypercube, IsSkippedOnThreeRanksWithoutLookingLikeAPass) {
  const Outcome outcome = run(on_cpu("hypercube_perf -g 3"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("# Skipped"), Not(HasSubstr("OK"))));
  EXPECT_EQ(run(on_cpu("shakedown coll hypercube -g 3")).status, 8);
}

TEST(Table, HasTheRowsOfNcclTests) {
  const Path expected = shared_file("compat/expected-rows.tsv");
  SKIP_WITHOUT_FILE(expected);
  std::map<std::string, std::vector<Words>> rows_by_command;
  for (const std::string& line : lines_of(read_file(expected))) {
    const Words fields = words_of(line);
    if (fields.at(0) == "program") continue;
    std::string command = fields.at(0) + " -n 1 -g " + fields.at(1);
    for (auto word = fields.begin() + 2; word != fields.end() - 5; ++word) command += " " + *word;
    rows_by_command[command].emplace_back(fields.end() - 5, fields.end());
  }
  ASSERT_EQ(rows_by_command.size(), 10);
  for (const auto& [command, rows] : rows_by_command) {
    std::vector<Words> ours = rows_of(run(on_cpu(command)));
    for (Words& row : ours) row.resize(5);
    EXPECT_EQ(ours, rows) << command;
  }
}

TEST(Table, IsLaidOutAsNcclTestsIs) {
  const Outcome outcome = run(on_cpu("alltoall_perf -g 2 -b 1K -e 1K -f 2"));
  const std::string shape = std::regex_replace(
      outcome.out, std::regex{R"(  [ \d.]{6}\d  [ \d]{3}\.\d\d  [ \d]{3}\.\d\d)"}, "<figures>");
  for (const char* expected :
       {"# nccl-tests version 2.19.6 nccl-headers=0 nccl-library=0\n# Collective test starting: "
        "alltoall_perf\n"
        "# nThread 1 nGpus 2 minBytes 1024 maxBytes 1024 step: 2(factor) warmup iters: 1 iters: 20 agg "
        "iters: 1 "
        "validation: 1 graph: 0 unalign: 0\n#\n# Using devices\n#  Rank  0 Group  0 Pid ",
        "\n#       size         count      type   redop    root     time   algbw   busbw  #wrong     time   "
        "algbw   busbw  #wrong \n",
        "\n        1024           128     float    none      -1<figures>       0<figures>    N/A\n"
        "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : ",
        " \n#\n# Collective test concluded: alltoall_perf\n#\n\n"}) {
    EXPECT_THAT(shape, HasSubstr(expected));
  }
}

// Five public parsers, by their rules. The run has every extra line that ours can print.
class Parsers : public testing::Test {
 protected:
  const Outcome outcome_ =
      run(on_cpu("all_reduce_perf -b 1K -e 1M -f 32 -n 2 -M 1 -z 2 -p 1 -x NCCL_DEBUG=INFO --check-every",
                 {{"NCCL_TESTS_SPLIT", "MOD 2"}}));
  const Words lines_ = lines_of(outcome_.err + outcome_.out);

  [[nodiscard]] std::vector<Words> with_13_fields() const {
    std::vector<Words> rows;
    for (const std::string& line : lines_) {
      if (!line.starts_with('#') && words_of(line).size() == 13) rows.push_back(words_of(line));
    }
    return rows;
  }

  [[nodiscard]] double average() const {
    std::smatch match;
    return std::regex_search(outcome_.out, match, std::regex{R"(Avg bus bandwidth\s*:\s*([\d.]+))"})
               ? std::stod(match[1])
               : -1;
  }
};

TEST_F(Parsers, SuperBench) {
  const auto contains = [](const char* words) {
    return [words](const std::string& line) { return line.find(words) != std::string::npos; };
  };
  const auto first = std::ranges::find_if(lines_.crbegin(), lines_.crend(), contains("out-of-place")).base();
  const auto last = std::ranges::find_if(lines_, contains("Out of bounds values"));
  ASSERT_LT(first, last);
  const Words header = words_of(*std::find_if(first, last, contains("busbw")));
  const auto from_right = std::ranges::find(header, "busbw") - header.end();
  std::vector<std::string> sizes;
  for (auto line = first; line != last; ++line) {
    const Words fields = words_of(*line);
    if (std::isdigit(fields.at(0).front()) == 0) continue;
    sizes.push_back(fields.front());
    EXPECT_EQ(fields.end()[from_right], "0.00");  // one rank has no bus
    EXPECT_GT(std::stod(fields.end()[from_right - 2]), 0);
  }
  EXPECT_THAT(sizes, testing::ElementsAre("1024", "32768", "1048576"));
}

TEST_F(Parsers, AzureHealthChecks) {
  EXPECT_EQ(outcome_.status, 0);
  EXPECT_THAT(lines_, testing::Each(Not(HasSubstr("FAILED"))));
  const auto line = std::ranges::find_if(
      lines_, [](const std::string& any) { return any.find("bandwidth") != std::string::npos; });
  ASSERT_NE(line, lines_.end());
  EXPECT_EQ(std::stod(words_of(*line).at(5)), average());
}

TEST_F(Parsers, GoogleHealthScanner) {
  const std::vector<Words> rows = with_13_fields();
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[2][0], "1048576");
  EXPECT_EQ(rows[2][2], "float");
  EXPECT_GT(std::stod(rows[2][9]), 0);
  EXPECT_EQ(rows[2][11], "0.00");
  EXPECT_GE(average(), 0);
}

TEST_F(Parsers, AwsNcclToCsv) {
  ASSERT_EQ(with_13_fields().size(), 3);
  for (const Words& row : with_13_fields()) {
    EXPECT_THAT(Words(row.begin() + 5, row.end()),
                testing::Each(testing::MatchesRegex("[0-9]+(\\.[0-9]+)?")));
  }
}

TEST_F(Parsers, CscsReFrame) {
  EXPECT_TRUE(std::regex_search(outcome_.out, std::regex{R"(Out of bounds values\s*:\s*0\s*OK)"}));
  EXPECT_GE(average(), 0);
}

}  // namespace
}  // namespace shakedown::test
