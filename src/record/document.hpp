#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/version.hpp"
#include "record/hardware.hpp"
#include "record/recorder.hpp"

namespace shakedown::record {

/// What was run, where and how.
struct RunInfo {
  std::string id;  ///< the same in every process of a job
  std::string started;
  std::string shakedown_version{version()};
  std::string commit{shakedown::commit()};
  std::vector<std::string> command;
  std::string backend;  ///< empty if an imported log does not tell
  std::optional<std::string> drill;
  bool shared_gpu = false;
  std::vector<std::string> notices;
  std::map<std::string, std::string> versions;
  std::map<std::string, std::string> tuning;
  std::vector<std::pair<std::string, double>> startup_seconds;
  std::vector<RankInfo> ranks;  ///< by rank
};

/// A fresh id, and the time now.
RunInfo new_run(std::vector<std::string> command);
/// As "2026-01-31T12:00:00Z".
std::string utc_now();

/// Why a job ended early.
struct RunError {
  int exit_status = 0;  ///< an ExitStatus, or 128 plus the number of a signal
  std::string message;
};

/// In a record that gathers several runs, a check's or an import's: one of them.
struct Job {
  std::string step;  ///< what a check ran it for; for an import, the log's name
  int cycle = 0;     ///< a soak runs the whole plan again and again
  int round = 0;     ///< within the step and the cycle
  std::vector<std::string> hosts;
  std::vector<int> ranks;  ///< its own rank i is the record's ranks[i]
  std::vector<std::string> command;
  std::string started;  ///< for an import, the log's own time, which may lack a zone; empty if unknown
  double seconds = 0;
  std::optional<int> exit_status;
  std::string error;
  std::vector<Finding> findings;  ///< its own, with the record's rank numbers
  /// Its tuning variables and its collectives library. Jobs that differ in them are not peers.
  std::map<std::string, std::string> settings;
};

/// Each host's compute ports, as --network or a contract states them.
struct Network {
  int ports = 0;
  double gigabits = 0;  ///< of each, a second

  bool operator==(const Network&) const = default;
};

/// A rate that a test must reach, from a baseline or a contract; or another clause of a contract.
struct Expectation {
  Basis basis = Basis::contract;
  std::string test;          ///< or the contract's key for a fact of the delivery, such as "gpus"
  std::string variant;       ///< only for this type and operation, or this Linpack problem; empty for any
  std::optional<int> hosts;  ///< only where so many hosts take part
  std::optional<int> ranks;
  std::optional<Count> bytes;  ///< a collective's size; none for its best
  double value = 0;            ///< in the test's unit
  double tolerance = 0;
  std::string source;
  // Only for this model and back end; empty for any.
  std::string device;
  std::string backend;
  // Of a contract alone.
  bool is_latency = false;         ///< `value` is the most microseconds that the collective may take
  bool overrides = false;          ///< it replaces the built-in figure
  std::vector<std::string> names;  ///< in place of `value`: the models or versions that are accepted
  std::optional<Network> network;  ///< in place of `value`
};

/// What became of one clause of a contract.
struct ClauseOutcome {
  std::string clause;
  std::string ordered;
  std::string found;                        ///< at worst
  Verdict verdict = Verdict::inconclusive;  ///< inconclusive if it could not be checked everywhere
  double margin = 0;                        ///< tells the worse of two outcomes; it is not stored
};

/// How one test did against one kind of threshold.
struct TestSummary {
  std::string test;
  std::string scope;  ///< "device", "host", "fabric", ...
  Count measurements = 0;
  double median = 0;
  Comparison worst;           ///< with Basis::none if there was no threshold
  std::vector<double> rates;  ///< what `median` is of, so that summaries can be joined; they are not stored
};

struct HostVerdict {
  std::string host;
  Verdict verdict = Verdict::inconclusive;
  std::string reason;  ///< empty for a pass
};

/// What a check had found when --recheck superseded it.
struct EarlierCheck {
  /// A warning here tells what the recheck changed, and is no finding of the earlier check.
  static bool is_note(const Finding& finding) { return consequence(finding) == Verdict::pass; }

  std::string started;
  std::vector<Finding> findings;      ///< without the warnings
  std::vector<std::string> accepted;  ///< the suspects, as described, whose wrong data was waived
  std::optional<double> elapsed;      ///< seconds
};

/// What `shakedown check` was asked for.
struct CheckRequest {
  std::string level;
  std::vector<std::string> steps;
  std::vector<std::string> extra_tests;  ///< named in --only, and not part of the level
  bool replaces_slow_fp64 = false;       ///< linpack_mxp runs in place of linpack on GPUs with slow FP64
  bool all_pairs = false;
  double duration = 0;       ///< of a soak, in seconds
  double elapsed = 0;        ///< seconds, over all its starts
  int cycles = 0;            ///< that were finished; a soak keeps the first, the last and those with findings
  std::string repeat_flags;  ///< what a command that repeats a test needs besides hosts, for the shell
  bool partial = false;      ///< it need not measure all that the contract or the baseline names
  std::vector<EarlierCheck> history;
};

/// What the user gave to judge by. The record keeps it, so that `report` reaches the same verdict.
struct Criteria {
  bool strict = false;
  std::optional<Network> network;
  std::vector<std::string> references;  ///< the text of each --references file
  // The contract's, for the page.
  std::string title;
  std::string order;
};

/// One of the records that were joined: what its results would otherwise lose.
struct Source {
  std::string run;                 ///< its id
  std::vector<std::string> dates;  ///< one for each of its results
  std::vector<HostFacts> hosts;
};

struct Document {
  RunInfo run;
  std::vector<Result> results;
  std::vector<Finding> findings;
  bool ended = false;
  std::optional<RunError> run_error;
  bool skipping_is_success = false;  ///< as scripts expect of the familiar names
  std::vector<HostFacts> hosts;
  std::vector<Health> health;
  std::vector<Job> jobs;
  std::optional<CheckRequest> check;
  std::vector<Expectation> expectations;
  Criteria criteria;
  std::vector<Source> sources;  ///< in the order of their results, if it was joined; they are not stored
  // Written by the diagnosis.
  Speed speed = Speed::not_judged;
  std::vector<std::string> unjudged_tests;  ///< those that keep the speed from being judged
  std::vector<TestSummary> test_summaries;
  std::vector<std::string> caveats;
  std::vector<HostVerdict> host_verdicts;
  std::vector<ClauseOutcome> clauses;
};

std::string_view test_of(const Result& result);
/// A result that claims to be done and holds no measurement is incomplete.
Status status_of(const Result& result);
std::optional<int> job_of(const Result& result);
int rank_count_of(const Result& result);
std::optional<double> expected_of(const Result& result);
/// The record's numbers of the ranks that took part; empty if they are not known.
std::vector<int> ranks_of(const Result& result, const Document& document);
/// Their hosts, each once, in the order of the ranks.
std::vector<std::string> hosts_of(const Result& result, const Document& document);

struct Judgement {
  Verdict verdict = Verdict::inconclusive;
  int exit_status = 0;
};

Judgement judge(const Document& document);

/// The document as JSON. Bytes that are not UTF-8 become U+FFFD.
std::string serialise(const Document& document);

/// The reverse. Every rank and job that the result refers to exists. Throws a UsageError that names `source`
/// if the text is no record, is damaged, is of a later version or is past the limits.
Document parse(std::string_view json, std::string_view source);
/// The text of a record's file. Throws a UsageError if it cannot be read, or is too large.
std::string read_text(const std::string& path);
Document load(const std::string& path);

/// Whether the text, which may be only the start of a file, names our format. It need not parse.
bool looks_like_record(std::string_view content);

}  // namespace shakedown::record
