#include <algorithm>
#include <thread>

#include "base/error.hpp"
#include "base/words.hpp"
#include "launch/control/session.hpp"
#include "launch/control/staging.hpp"
#include "launch/plan/job_command.hpp"

namespace shakedown::launch {
namespace {

/// Enough for the ranks to save their record, and for mpirun to take them along.
constexpr double seconds_to_stop = 3;
/// After that comes SIGKILL, which a process that is stuck in a driver outlives.
constexpr double seconds_to_abandon = seconds_to_stop + 2;
/// Even where there is no deadline, a host that is silent must not keep a stopped job from ending.
constexpr double seconds_to_answer_a_stop = 15;

class ClusterJob final : public Job {
 public:
  ClusterJob(Session& session, JobSpec spec)
      : session_{session},
        plan_{session.plan()},
        spec_{std::move(spec)},
        id_{session.register_job()},
        step_{.words = spec_.words,
              .job_folder = session.agents_folder() / id_,
              .list_file = session.scratch_file(id_ + "-hosts")},
        staging_{plan_, spec_, step_} {
    std::map<std::size_t, Json> openings;  // all are checked before any is sent
    for (const Part& part : spec_.parts) openings[part.host] = add_host(part);
    for (const auto& [host, opening] : openings) session_.send(host, staging_.with_files(host, opening));
  }
  ClusterJob(const ClusterJob&) = delete;
  ClusterJob& operator=(const ClusterJob&) = delete;

  ~ClusterJob() override {
    try {
      for (stop(); !poll();) std::this_thread::sleep_for(std::chrono::milliseconds{5});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the agents tidy up when we leave
    }
    session_.unregister_job(id_);
  }

  std::optional<JobEnd> poll() override {
    if (stage_ == Stage::ended) return end_;
    for (const Event& event : session_.take_events_of(id_)) handle(event.host, event.message);
    if (plan_.host_timeout == 0 && since_stop_ && since_stop_->seconds() > seconds_to_answer_a_stop)
      give_up_open_hosts();
    note_lost_hosts();
    if (stage_ == Stage::opening) advance_opening();
    if (stage_ == Stage::running) advance_running();
    // Only now, since the job may have ended in time while this process was suspended.
    if (stage_ != Stage::closing && spec_.limit_seconds > 0 && age_.seconds() > spec_.limit_seconds) {
      fail(ExitStatus::deadline, text("the job ran past its limit of {:g} s", spec_.limit_seconds));
    }
    if (stage_ == Stage::closing && all_hosts([](const HostStatus& status) { return status.closed; }))
      conclude();
    return stage_ == Stage::ended ? std::optional{end_} : std::nullopt;
  }

  void stop() final {
    if (!since_stop_) since_stop_.emplace();
    if (stage_ == Stage::opening || stage_ == Stage::running)
      fail(ExitStatus::inconclusive, "the job was stopped");
  }

 private:
  enum class Stage : std::uint8_t { opening, running, closing, ended };

  struct HostStatus {
    int processes = 0;
    bool ready = false;
    Count started = 0;
    Count alive = 0;
    bool closed = false;
  };

  Json add_host(const Part& part) {
    const HostState& state = plan_.hosts.at(part.host);
    std::vector<Placement> placements = part.devices.empty() ? state.placements : std::vector<Placement>{};
    for (const int device : part.devices) placements.push_back(state.placements.at(device));
    if (spec_.without_devices) placements.assign(plan_.request.ranks_per_process, {});

    const int processes = static_cast<int>(placements.size()) / plan_.request.ranks_per_process;
    if ((processes == 0 && state.good()) || hosts_.contains(part.host)) {
      throw InternalError{"{} is in a job twice, or with no rank", state.host.name};
    }
    hosts_[part.host].processes = plan_.local_host.has_mpi ? processes : 1;
    step_.shares.push_back({part.host, processes});
    const bool is_chosen =
        !spec_.without_devices && (!part.devices.empty() || !plan_.request.devices.empty());
    return {{"type", "open"},
            {"job", id_},
            {"ranks", {{"devices_are_chosen", is_chosen}, {"placements", placements}}}};
  }

  void handle(std::size_t host, const Json& message) {
    HostStatus& status = hosts_.at(host);
    const Json& type = message.at("type");
    if (type == "ready") {
      status.ready = true;
    } else if (type == "ranks") {
      status.started = message.at("started");
      status.alive = message.at("alive");
    } else if (type == "file") {
      stage_out([&] { staging_.receive(host, message); });
    } else if (type == "kept") {
      session_.notify(text("{} is too large to fetch, and stays on {}",
                           quote(message.at("path").get<std::string>()), plan_.hosts[host].host.name));
    } else if (type == "closed") {
      status.closed = true;
    }
  }

  /// A job whose results cannot be kept has not done what was asked.
  void stage_out(const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& failure) {
      fail(ExitStatus::cannot_run, failure.what());
    }
  }

  /// Those that are lost count as agreeing.
  [[nodiscard]] bool all_hosts(const std::function<bool(const HostStatus&)>& holds) const {
    return std::ranges::all_of(
        hosts_, [&](const auto& entry) { return holds(entry.second) || !plan_.hosts[entry.first].good(); });
  }

  /// The first cause stands.
  void fail(ExitStatus cause, std::string reason, std::vector<std::size_t> at_fault = {}) {
    if (end_.reason.empty()) end_ = {static_cast<int>(cause), std::move(reason), std::move(at_fault)};
    if (!since_failure_) since_failure_.emplace();
    if (launcher_) launcher_->stop(seconds_to_stop);
  }

  [[nodiscard]] std::string name_hosts(const std::vector<std::size_t>& hosts) const {
    Words names;
    for (const std::size_t host : hosts) names.push_back(plan_.hosts[host].host.name);
    return name_some(names);
  }

  void give_up_open_hosts() {
    for (const auto& [host, status] : hosts_) {
      if (!status.closed && plan_.hosts[host].good())
        session_.give_up(host, "it did not answer when the job was stopped");
    }
  }

  /// A lost host explains whatever else went wrong.
  void note_lost_hosts() {
    std::vector<std::size_t> lost;
    for (const auto& [host, status] : hosts_) {
      if (!plan_.hosts[host].good() && !status.closed) lost.push_back(host);
    }
    if (lost.size() == std::exchange(hosts_lost_, lost.size())) return;
    end_.reason.clear();
    fail(session_.status_of_loss(lost.front()),
         text("lost {}: {}", name_hosts(lost), plan_.hosts[lost.front()].fault), lost);
  }

  void advance_opening() {
    if (end_.reason.empty() && !all_hosts([](const HostStatus& status) { return status.ready; })) return;
    if (end_.reason.empty()) start_launcher();
    if (!launcher_) close();
  }

  void start_launcher() {
    try {
      const CommandLine command =
          job_command_line(plan_, starts_directly(plan_, step_) ? Launcher{} : session_.launcher(), step_);
      if (!command.list.empty()) write_file(step_.list_file, command.list);
      ProcessSpec process{.words = command.words, .sweeps_session = true};
      if (!spec_.log.empty()) {
        process.output = spec_.log;
        // Such jobs run side by side, and Open MPI 4 fails if two make or remove their common folder at once.
        // The variable must not reach other hosts, as it would through a scheduler or by its name.
        if (!plan_.in_allocation && std::ranges::count(command.words, "TMPDIR") == 0)
          process.environment["TMPDIR"] = temporary_.emplace(session_.scratch_file(id_)).path();
      }
      launcher_.emplace(process);
      stage_ = Stage::running;
      idle_ = {};
    } catch (const Error& error) {
      fail(error.status(), error.what());
    }
  }

  [[nodiscard]] std::vector<std::size_t> hosts_not_started() const {
    std::vector<std::size_t> late;
    for (const auto& [host, status] : hosts_) {
      if (status.started < status.processes && plan_.hosts[host].good()) late.push_back(host);
    }
    return late;
  }

  [[nodiscard]] bool none_started() const {
    return all_hosts([](const HostStatus& status) { return status.started == 0; });
  }

  /// Running ranks keep their own deadline. This one is for the launcher, before and after them.
  void advance_running() {
    if (const std::optional<int> status = launcher_->poll()) {
      if (end_.reason.empty()) end_.status = *status;
      return close();
    }
    if (since_failure_ && since_failure_->seconds() > seconds_to_abandon) return close();
    const std::vector<std::size_t> late = hosts_not_started();
    if (late.empty() && !all_hosts([](const HostStatus& status) { return status.alive == 0; })) idle_ = {};
    const double deadline = plan_.start_up_deadline();
    if (deadline == 0 || idle_.seconds() < deadline + 2 * heartbeat_seconds(plan_.host_timeout)) return;
    if (late.empty()) {
      fail(ExitStatus::deadline, text("the launcher had not ended {:g} s after the last rank", deadline));
    } else if (none_started()) {
      fail(ExitStatus::deadline,
           text("the launcher started nothing on {} in {:g} s; can they all reach this host? "
                "Choose their network with --tcp-iface",
                name_hosts(late), deadline));
      end_.never_started = true;
    } else {
      fail(ExitStatus::deadline, text("ranks did not start on {} in {:g} s", name_hosts(late), deadline),
           late);
    }
  }

  void close() {
    stage_ = Stage::closing;
    for (const auto& entry : hosts_) session_.send(entry.first, {{"type", "close"}, {"job", id_}});
  }

  void conclude() {
    stage_ = Stage::ended;
    stage_out([&] { staging_.finish(); });
    for (const auto& [host, status] : hosts_) {
      if (!status.closed || status.alive == 0) continue;
      session_.notify(text("warning: {} process(es) on {} survived SIGKILL, and are stuck in the kernel",
                           status.alive, plan_.hosts[host].host.name));
    }
    // One rank's failure may well end a job before the others have begun; success may not.
    const std::vector<std::size_t> late = hosts_not_started();
    if (late.empty() || (end_.status != 0 && !none_started())) return;
    fail(ExitStatus::cannot_run,
         text("the launcher ended with status {} before it started the ranks on {}", end_.status,
              name_hosts(late)),
         none_started() ? std::vector<std::size_t>{} : late);
  }

  Session& session_;
  const Plan& plan_;
  JobSpec spec_;
  std::string id_;
  JobStep step_;
  Staging staging_;
  std::map<std::size_t, HostStatus> hosts_;  ///< by host
  Stage stage_ = Stage::opening;
  std::optional<PrivateFolder> temporary_;  ///< the launcher's
  std::optional<Process> launcher_;
  std::size_t hosts_lost_ = 0;
  JobEnd end_;
  Stopwatch age_;
  std::optional<Stopwatch> since_failure_;
  std::optional<Stopwatch> since_stop_;
  Stopwatch idle_;  ///< since the launcher began, or since all ranks had started and one still ran
};

}  // namespace

std::unique_ptr<Job> Cluster::start(const JobSpec& spec) {
  return std::make_unique<ClusterJob>(*session_, spec);
}

}  // namespace shakedown::launch
