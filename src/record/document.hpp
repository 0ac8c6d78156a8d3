#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "record/recorder.hpp"

namespace shakedown::record {

/// What was run, where and how.
struct RunInfo {
  std::string id;  ///< the same in every process of a job
  std::string started;
  std::vector<std::string> command;
  std::string backend;
  std::optional<std::string> drill;
  bool shared_gpu = false;
  std::vector<std::string> notices;
  std::map<std::string, std::string> versions;
  std::map<std::string, std::string> tuning;
  std::vector<std::pair<std::string, double>> startup_seconds;
  std::vector<RankInfo> ranks;
};

/// Why a job ended early.
struct Mishap {
  int exit_status = 0;  ///< an ExitStatus, or 128 plus the number of a signal
  std::string message;
};

struct Document {
  RunInfo run;
  std::vector<Result> results;
  std::vector<Finding> findings;
  bool ended = false;
  std::optional<Mishap> mishap;
  bool skipping_is_success = false;  ///< as scripts expect of the familiar names
};

enum class Verdict : std::uint8_t { pass, fail, inconclusive };

struct Judgement {
  Verdict verdict = Verdict::inconclusive;
  int exit_status = 0;
};

Judgement judge(const Document& document);

/// The document as JSON. Bytes that are not UTF-8 become U+FFFD.
std::string serialise(const Document& document);

/// For a process that ends a job in place of the one that kept its record: if `earlier` is that record,
/// its results and findings are carried over.
std::string serialise_over(const Document& document, std::string_view earlier);

/// Whether `json` is a record of the run `id` that has ended.
bool is_ended_record(std::string_view json, std::string_view id);

}  // namespace shakedown::record
