// What differs from site to site: the release of Slurm, and the MPI. `.ci/run release` repeats these tests
// with several of each, and sets TEST_MPI_VERSION to words of the version that the ranks must report.

#include <set>

#include "base/host.hpp"
#include "launch/commands.hpp"
#include "record/tuning.hpp"
#include "support/hosts.hpp"

namespace shakedown::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

struct Site : testing::Test {
  [[nodiscard]] Outcome on_first_host(const Words& words, const Variables& environment = {}) const {
    return run(hosts->on(1, launching(words, folder.path(), environment)));
  }

  std::optional<Hosts> hosts;
  TempFolder folder;
};

struct SiteMpi : Site {
  [[nodiscard]] static Words launch_with(const Words& flags) {
    return Words{"shakedown", "launch", "--launcher", Hosts::mpirun()} + flags + Words{"--"} +
           short_all_reduce() + Words{"--record", "r.json"};
  }
  [[nodiscard]] record::Document recorded() const { return record::load(folder.file("r.json")); }

 protected:
  void SetUp() override {
    SKIP_WITHOUT_HOSTS();
    hosts.emplace(2);
    hosts->shell(1, "echo Port 2222 >> ~/.ssh/config");
  }
};

TEST_F(SiteMpi, StartsUnevenSharesInTheOrderGiven) {
  const Outcome ran =
      on_first_host(launch_with({"--hosts", "node2:2,node1", "--tcp-iface", "eth0", "--no-bind"}));
  ASSERT_THAT(ran, ExitsWith(0));
  EXPECT_THAT(hosts_of_ranks(folder.file("r.json")), ElementsAre("node2", "node2", "node1"));
  const record::Document document = recorded();
  EXPECT_THAT(document.findings, IsEmpty()) << ran;
  EXPECT_THAT(document.run.versions.at("MPI"), HasSubstr(environment("TEST_MPI_VERSION").value_or("")));
  // Intel's launcher pins unasked.
  EXPECT_EQ(document.run.ranks.at(0).cpu_affinity, list_numbers(affinity_of(0)));
}

TEST_F(SiteMpi, NeedsNoSshOnALoneHost) {
  hosts->shell(1, "mount --bind /dev/null $(command -v ssh)");
  EXPECT_THAT(on_first_host(launch_with({"--np", "2"})), ExitsWith(0));
}

TEST_F(SiteMpi, TakesTheHostsOfAPbsOrLsfJob) {
  const Variables pbs{
      {"PBS_JOBID", "7.head"},
      {"PBS_ENVIRONMENT", "PBS_BATCH"},
      {"PBS_NODEFILE", folder.write("nodes", "node1.cluster\nnode2.cluster\nnode2.cluster\n")}};
  const Variables lsf{
      {"LSB_JOBID", "7"}, {"LSB_MCPU_HOSTS", "node1 1 node2 2 "}, {"LSF_BINDIR", "/opt/lsf/bin"}};
  for (const Variables& job : {pbs, lsf}) {
    ASSERT_THAT(on_first_host(launch_with({}), job), ExitsWith(0));
    EXPECT_THAT(hosts_of_ranks(folder.file("r.json")), ElementsAre("node1", "node2", "node2"));
  }
}

TEST_F(SiteMpi, ItsOwnVariablesAreNoMismatch) {
  hosts->shell(1, shell_line({"cp", built("shakedown-coll-cpu"), "/run/site/all_reduce_perf"}));
  // What the tester has set would reach the first host alone, which is a real mismatch.
  Words inherited{"LD_LIBRARY_PATH=" + environment("LD_LIBRARY_PATH").value_or("")};
  for (const auto& [name, value] : record::tuning_variables())
    inherited.push_back(text("{}={}", name, value));
  const auto findings_with = [&](const std::string& setting) {
    const std::string rank = text(
        "export {} OMPI_MCA_mpi_yield_when_idle=1 LSAN_OPTIONS=detect_leaks=0 {}; "
        "unset I_MPI_PERHOST SHAKEDOWN_BACKEND; "
        "exec /run/site/all_reduce_perf -b 8 -e 8 -n 1 -w 0 --record {}",
        shell_line(inherited), setting, shell_line({folder.file("r.json")}));
    EXPECT_THAT(
        on_first_host({Hosts::mpirun(), "-np", "2", "-wdir", "/", "-host", "node1,node2", "sh", "-c", rank},
                      {{"I_MPI_PERHOST", "1"}}),
        ExitsWith(0));
    EXPECT_THAT(hosts_of_ranks(folder.file("r.json")), ElementsAre("node1", "node2"));
    Words summaries;
    for (const record::Finding& finding : recorded().findings) summaries.push_back(finding.summary);
    return summaries;
  };
  EXPECT_THAT(findings_with(""), IsEmpty());
  EXPECT_THAT(findings_with("OMPI_MCA_coll_x=$(hostname)"),
              ElementsAre(StartsWith("OMPI_MCA_coll_x differs")));
}

struct SiteSlurm : Site {
  /// Returns the job's output.
  [[nodiscard]] std::string batch_job(const Words& words, const Variables& environment = {}) const {
    EXPECT_THAT(on_first_host(Words{"sbatch", "--output=job.log"} + words, environment), ExitsWith(0));
    // sbatch --wait would look for the end only every few seconds.
    EXPECT_TRUE(eventually([&] { return hosts->shell(1, "squeue --noheader").empty(); }, 180));
    return read_file(folder.file("job.log"));
  }

 protected:
  void SetUp() override { SKIP_WITHOUT_SLURM(); }
};

TEST_F(SiteSlurm, EveryRankSeesAllTheJobsGpusHoweverTheyWereAskedFor) {
  hosts.emplace(2).start_slurm();
  // In place of a worker: it finds the GPUs that Slurm has given to its step.
  hosts->shell(1, shell_line({"cp", built("shakedown"), "/run/site/"}) +
                      R"( && cd /run/site && cat > shakedown-coll-cuda <<'.' && chmod +x shakedown-coll-cuda
#!/bin/sh
[ "$1" = --list-devices ] || exec echo "rank ${OMPI_COMM_WORLD_RANK-${PMI_RANK-$SLURM_PROCID}} on $(hostname) sees $CUDA_VISIBLE_DEVICES;"
echo "{\"gpus\": [$(echo "$CUDA_VISIBLE_DEVICES" | sed 's/[0-9]/{"address": "0000:f&:00.0", "free_bytes": 9}/g')]}"
.
)");
  const auto ranks_under = [&](const Words& request, const std::string& flags = "") {
    return batch_job(
        request + Words{"--wrap", text("/run/site/shakedown launch --backend cuda {} -- coll all", flags)});
  };
  const auto has_rank = [](int rank, int host, int gpus) {
    return HasSubstr(text("rank {} on node{} sees {};", rank, host,
                          std::string{"0,1,2,3,4,5,6,7"}.substr(0, 2 * gpus - 1)));
  };
  for (const std::string& launcher : {std::string{"srun"}, Hosts::mpirun()})
    EXPECT_THAT(ranks_under({"--gpus=a100:16"}, "--launcher " + launcher),
                AllOf(has_rank(7, 1, 8), has_rank(15, 2, 8)));
  EXPECT_THAT(ranks_under({"--nodes=2", "--ntasks=6", "--gpus-per-task=1", "--ntasks-per-node=3"}),
              AllOf(has_rank(2, 1, 3), has_rank(5, 2, 3)));
  EXPECT_THAT(ranks_under({"--gpus=a100:10", "--nodes=2"}, "--hosts node2,node1"),
              AllOf(has_rank(0, 2, 2), has_rank(9, 1, 8)));
  EXPECT_THAT(ranks_under({"--gpus-per-node=2", "--nodes=2"}, "--hosts node2:1,node1"),
              AllOf(has_rank(0, 2, 2), has_rank(2, 1, 2)));
}

TEST_F(SiteSlurm, TheExampleChecksEveryNodeAndFindsItsSwitch) {
  SKIP_WITHOUT_FILE(built("shakedown-probe-cpu"));
  hosts.emplace(2).start_slurm();
  hosts->shell(
      1,
      "echo '[{topology: t, tree: {switches: [{switch: leaf, nodes: node2}]}}]' > /run/site/topology.yaml");
  const std::string log = batch_job({"--nodes=2", source_file("examples/slurm/check.sbatch"), "--level",
                                     "quick", "--only", "memory_pattern", "--port", "2222"},
                                    {{"SHAKEDOWN", built("shakedown")}});
  const record::Document document = record::load(folder.file("check-1/record.json"));
  EXPECT_EQ(read_file(folder.file("check-1/good-hosts")), "node1\nnode2\n") << log;
  EXPECT_EQ(document.hosts.at(1).group, "leaf");
}

/// The example script, installed as an administrator would.
struct HealthCheck : SiteSlurm {
  /// Slurm gives a script no arguments. The next run has these.
  void pass_arguments(const std::string& arguments, const std::string& variables = "") const {
    folder.write("next", text("exec env SLURM_CONF=/run/site/slurm.conf LSAN_OPTIONS=detect_leaks=0 PATH={} "
                              "SHAKEDOWN_OUT={} {} {} --backend "
                              "cpu --np 2 --only memory_bandwidth {}\n",
                              shell_line({built("")}), folder.file("out"), variables,
                              shell_line({source_file("examples/slurm-health-check")}), arguments));
    std::filesystem::rename(folder.file("next"), folder.file("command"));
  }
  void install_as(const std::string& parameter) {
    const Path script = folder.write("script", text("#!/bin/sh\n. {}\n", folder.file("command")));
    permissions(script, std::filesystem::perms::owner_all);
    hosts.emplace(1).start_slurm(parameter.empty() ? "" : text("{}={}\n", parameter, script.string()));
  }
  /// With no more of an environment than slurmd gives it.
  [[nodiscard]] Outcome run_script() const {
    return on_first_host({"env", "-i", "SLURMD_NODENAME=node1", folder.file("script")});
  }
  [[nodiscard]] std::string node() const { return hosts->shell(1, "scontrol show node node1"); }
  [[nodiscard]] bool has_measured() const {
    return read_file(folder.file("out/record.json")).find("\"readings\"") != std::string::npos;
  }

 protected:
  void SetUp() override {
    SKIP_WITHOUT_SLURM();
    SKIP_WITHOUT_FILE(built("shakedown-probe-cpu"));
  }
};

TEST_F(HealthCheck, AsAPrologLetsAJobRunOrDrainsWithTheFinding) {
  pass_arguments("");
  install_as("Prolog");
  EXPECT_EQ(batch_job({"--wrap", "echo ran"}), "ran\n");
  EXPECT_TRUE(has_measured()) << read_file(folder.file("out/check.log"));
  EXPECT_THAT(node(), testing::Not(HasSubstr("shakedown")));

  pass_arguments("--inject corrupt:rank=0");
  ASSERT_THAT(on_first_host({"sbatch", "--output=/dev/null", "--wrap", "true"}), ExitsWith(0));
  EXPECT_TRUE(eventually([&] { return node().find("DRAIN") != std::string::npos; }));
  EXPECT_THAT(node(),
              AllOf(HasSubstr("Reason=shakedown fail (drill): rank 0 on node1"), HasSubstr("wrong value")));
}

TEST_F(HealthCheck, RunsFromSlurmdsBareEnvironment) {
  pass_arguments("--inject corrupt:rank=1");
  install_as("HealthCheckInterval=1000\nHealthCheckProgram");
  EXPECT_TRUE(eventually([&] { return node().find("DRAIN") != std::string::npos; }));
  EXPECT_THAT(node(), HasSubstr("Reason=shakedown fail (drill): rank 1 on node1"));
}

TEST_F(HealthCheck, KeepsABoundedHistoryThatTrendReadsAndReportLeavesAlone) {
  install_as("");
  for (const int year : {2020, 2021}) {
    for (int day = 0; day < 52 * 7; ++day)
      folder.write(text("out/history/{}-W{:02}-{}.json", year, 1 + day / 7, 1 + day % 7), "");
  }
  folder.write("out/history/notes", "an administrator's");
  pass_arguments("");
  ASSERT_THAT(run_script(), ExitsWith(0));
  std::set<std::string> kept;
  for (const auto& file : std::filesystem::directory_iterator{folder.file("out/history")})
    kept.insert(file.path().filename());
  EXPECT_THAT(
      kept, AllOf(testing::SizeIs(28 + 52 + 1),
                  testing::IsSupersetOf({"notes", "2021-W49-2.json", "2021-W48-7.json", "2020-W50-7.json"})));
  const std::string today = folder.file("out/history/" + *std::next(kept.rbegin()));
  const std::string record = read_file(today);
  EXPECT_EQ(record, read_file(folder.file("out/record.json")));
  EXPECT_THAT(run({{"shakedown", "report", folder.file("out")}}), ExitsWith(0));
  EXPECT_THAT(run({{"shakedown", "trend", folder.file("out")}}).out, HasSubstr("1 run of 1 host"));

  pass_arguments("--inject corrupt:rank=0");
  ASSERT_THAT(run_script(), ExitsWith(1));
  EXPECT_EQ(read_file(today), record) << "a drill took the place of a real check";
}

TEST_F(HealthCheck, SaysWhyItCouldNotCheck) {
  install_as("");
  pass_arguments("--inject hang:rank=0 -T 300", "SHAKEDOWN_LIMIT=0.3");
  EXPECT_THAT(run_script(), FailsWith(1, "could not check"));
  EXPECT_THAT(node(), AllOf(HasSubstr("Comment=shakedown could not check: it did not finish in 0.3 s"),
                            HasSubstr("State=IDLE ")));

  hosts->shell(1, text("mount -t tmpfs -o size=4k tmpfs {}", folder.file("out")));
  pass_arguments("");
  EXPECT_THAT(run_script(), FailsWith(1, "No space left"));
  EXPECT_THAT(node(),
              AllOf(HasSubstr("Comment=shakedown could not keep its results"), HasSubstr("State=IDLE ")));

  hosts->shell(1, text("umount {}", folder.file("out")));
  EXPECT_THAT(run_script(), ExitsWith(0));
  EXPECT_THAT(node(), testing::Not(HasSubstr("shakedown")));
  EXPECT_THAT(read_file(folder.file("out/record.json")), HasSubstr("-T 20"))
      << "a hang would outlast the limit";

  pass_arguments("", "PATH=/nowhere");
  EXPECT_THAT(run_script(), ExitsWith(1));
  EXPECT_THAT(node(),
              testing::ContainsRegex("Reason=shakedown could not check: [^\n]*shakedown[^\n]*No such file"));
  EXPECT_FALSE(exists(folder.path() / "out/record.json")) << "the last pass would be taken for this result";
}

}  // namespace
}  // namespace shakedown::test
