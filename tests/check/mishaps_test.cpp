// What befalls the check itself must neither lose a verdict nor accuse a host.

#include <csignal>
#include <set>
#include <thread>

#include "base/limits.hpp"
#include "check/fixture.hpp"
#include "support/skip.hpp"

namespace shakedown::check {
namespace {

class Mishap : public Check {
 protected:
  /// The script gets the command as "$@".
  static test::Command in_shell(const std::string& script, test::Command command) {
    command.words.front() = test::built("shakedown");
    command.words.insert(command.words.begin(), {"sh", "-c", script, "sh"});
    return command;
  }

  /// --out is on a disk of its own, which is filled once `condition` holds.
  [[nodiscard]] test::Outcome run_on_small_disk(const std::string& flags,
                                                const std::string& condition) const {
    create_directory(folder_.path() / "out dir");
    test::Command filling = in_shell(
        text(R"(mount -t tmpfs -o size=1m none "$OUT" && cd "$OUT" && echo older > good-hosts || exit 99
                fill() {{ until {}; do sleep 0.01; done; cat /dev/zero > filler 2> /dev/null; }}
                if {}; then fill; else fill & fi; "$@"; status=$?; wait; cat good-hosts; exit $status)",
             condition, condition),
        command(flags));
    filling.words.insert(filling.words.begin(), {"unshare", "--mount"});
    filling.environment["OUT"] = file("");
    return run(filling);
  }

  [[nodiscard]] test::Command with_record(const std::string& flags) const {
    test::Command both = command(flags);
    append(both.words, {"--record", folder_.file("copy.json")});
    return both;
  }

  [[nodiscard]] record::Verdict verdict_of_copy() const {
    return judge(record::load(folder_.file("copy.json"))).verdict;
  }
};

TEST_F(Mishap, AFullDiskKeepsNeitherTheVerdictNorTheRecordFromTheUser) {
  SKIP_UNLESS(test::run({{"unshare", "--mount", "true"}}).status == 0, "it needs to mount a file system");
  const std::string flags = "--level quick --np 1 --only memory_pattern";
  const std::string has_log = "ls logs/inventory* > /dev/null 2>&1";
  const test::Outcome wrong = run_on_small_disk(flags + " --inject corrupt:rank=0", has_log);
  EXPECT_EQ(wrong.status, 7) << wrong;
  EXPECT_THAT(wrong.out, testing::AllOf(testing::StartsWith("FAIL"), HasSubstr("[wrong] rank 0")));
  EXPECT_THAT(wrong.err, HasSubstr("No space left on device"));
  const std::size_t spare = wrong.err.find("are in ") + 7;
  EXPECT_EQ(judge(record::load(wrong.err.substr(spare, wrong.err.find('\n', spare) - spare) + "/record.json"))
                .exit_status,
            7);

  const test::Outcome healthy = run_on_small_disk(flags, has_log);
  EXPECT_EQ(healthy.status, 5) << healthy;
  EXPECT_THAT(healthy.out, testing::StartsWith("PASS"));

  const test::Outcome at_once = run_on_small_disk(flags, "true");
  EXPECT_EQ(at_once.status, 5) << at_once;
  EXPECT_THAT(at_once.out, testing::AllOf(testing::StartsWith("INCONCLUSIVE"), Not(HasSubstr("older"))));
}

TEST_F(Mishap, TheVerdictGoesToStandardErrorIfItsOutputIsFull) {
  const test::Outcome outcome =
      run(in_shell(R"(exec "$@" > /dev/full)",
                   command("--level quick --np 1 --only memory_pattern --inject corrupt:rank=0")));
  EXPECT_EQ(outcome.status, 7);
  EXPECT_THAT(outcome.err, HasSubstr("FAIL: 1 finding"));
}

TEST_F(Mishap, LaunchersShareNoTemporaryFolder) {
  SKIP_WITHOUT_MPI();
  const std::string launcher = folder_.write("mpirun", R"(#!/bin/sh
case "$*" in *--job*) echo "$TMPDIR" >>"$0.folders";; esac
exec mpirun "$@")");
  permissions(test::Path{launcher}, std::filesystem::perms::owner_all);
  test::Command check = command("--level quick --np 2 --only memory_pattern,units --launcher");
  check.words.push_back(launcher);
  ASSERT_EQ(run(check).status, 0);
  const Words folders = split(trim(test::read_file(launcher + ".folders")), '\n');
  ASSERT_GE(folders.size(), 2);
  EXPECT_EQ(std::set(folders.begin(), folders.end()).size(), folders.size());
  for (const std::string& folder : folders) EXPECT_FALSE(std::filesystem::exists(folder)) << folder;
}

TEST_F(Mishap, ACheckThatCannotStartLeavesNoOlderPass) {
  SKIP_WITHOUT_MPI();
  ASSERT_EQ(run(with_record("--level quick --np 1 --only memory_pattern")).status, 0);
  EXPECT_EQ(run(with_record("--np 1 --inject hang:rank=5")).status, 255);
  EXPECT_EQ(verdict_of_copy(), record::Verdict::pass);

  // One that cannot be resumed keeps its own record.
  EXPECT_EQ(run(with_record("--resume --np 2 --launcher /none/mpirun")).status, 5);
  EXPECT_EQ(verdict_of_copy(), record::Verdict::inconclusive);
  EXPECT_EQ(judge(record()).verdict, record::Verdict::pass);

  ASSERT_EQ(run(with_record("--resume")).status, 0);
  EXPECT_EQ(run(with_record("--np 2 --launcher /none/mpirun")).status, 5);
  EXPECT_EQ(verdict_of_copy(), record::Verdict::inconclusive);
  EXPECT_THAT(record().run_error->message, HasSubstr("/none/mpirun"));
  EXPECT_EQ(test::read_file(file("good-hosts")), "");
}

TEST_F(Mishap, ALowLimitIsNamedAndAccusesNoHost) {
  SKIP_WITHOUT_MPI();
  const test::Outcome outcome =
      run(in_shell(R"(ulimit -n 16; exec "$@")", command("--level quick --np 2 --only memory_pattern -T 8")));
  EXPECT_THAT(outcome.status, testing::AnyOf(5, 8)) << outcome;
  EXPECT_THAT(test::read_file(file("record.json")), HasSubstr("ulimit -n"));
  EXPECT_EQ(test::read_file(file("bad-hosts")), "");
  EXPECT_EQ(test::read_file(file("good-hosts")), "");

  const test::Outcome resumed = run(command("--resume"));
  EXPECT_EQ(resumed.status, 0) << resumed;
}

TEST_F(Mishap, ItGoesOnAfterBeingSuspended) {
  test::Running check{command("--level quick --np 1 --only memory --host-timeout 1")};
  ASSERT_TRUE(has_begun("memory_bandwidth"));
  ASSERT_EQ(kill(check.pid(), SIGSTOP), 0);
  // Meanwhile, a second check must keep out of its folder.
  for (const char* flags : {"--level quick", "--resume"}) {
    const test::Outcome second = run(command(flags));
    EXPECT_EQ(second.status, 255);
    EXPECT_THAT(second.err, HasSubstr("another check is running"));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds{1200});
  ASSERT_EQ(kill(check.pid(), SIGCONT), 0);
  const test::Outcome outcome = check.wait();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("was suspended"));
  EXPECT_EQ(status_of("memory_bandwidth"), record::Status::pass);
}

TEST(Limits, AreToldFromOtherErrors) {
  EXPECT_THAT(with_limit_named("socket: Too many open files"), testing::StartsWith("too few files"));
  const std::string named = with_limit_named("fork: Resource temporarily unavailable");
  EXPECT_THAT(named, HasSubstr("ulimit -u"));
  EXPECT_EQ(with_limit_named(named), named);
  EXPECT_EQ(limit_named_in("an illegal memory access was encountered"), std::nullopt);
}

TEST_F(Check, ADryRunListsTheStepsAndTouchesNothing) {
  const test::Outcome outcome = run(command(
      "--dry-run --backend cuda --hosts absent[1-3].invalid --only gemm,fabric --skip fabric_linpack"));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::AllOf(testing::ContainsRegex("gemm +3 +[0-9]+ (s|min) +gemm_fp64"),
                                          testing::ContainsRegex("rails +3 x 1 "), HasSubstr("in all"),
                                          Not(HasSubstr("linpack"))));
  EXPECT_THAT(run(command("--dry-run")).out, testing::ContainsRegex("rails +skipped: there is one host"));
  EXPECT_FALSE(exists(folder_.path() / "out dir"));
}

}  // namespace
}  // namespace shakedown::check
