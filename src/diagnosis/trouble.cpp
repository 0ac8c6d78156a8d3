#include "diagnosis/trouble.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "diagnosis/curve.hpp"
#include "record/lost.hpp"

namespace shakedown::diagnosis {
namespace {

Fault fault_of_exit(int status) {
  using enum ExitStatus;
  const auto is = [&](auto... any) { return ((status == static_cast<int>(any)) || ...); };
  if (is(pass, failed)) return Fault::none;
  if (is(deadline)) return Fault::hung;
  if (is(internal, device, communication)) return Fault::lost;
  return record::died_of_a_crash(status) ? Fault::lost : Fault::incomplete;
}

bool has_own_numbers(const record::Job& job) {
  return !job.ranks.empty() &&
         (job.ranks.back() != std::ssize(job.ranks) - 1 || !std::ranges::is_sorted(job.ranks));
}

std::string in_its_words(const record::Job& job, const std::string& words) {
  return has_own_numbers(job)
             ? text("the job, which counts its own {} ranks from 0, said: {}", job.ranks.size(), words)
             : words;
}

/// Adds what the job itself found of that kind; with `rank`, only about that one.
void quote_findings(Trouble& trouble, const record::Job& job, std::optional<int> rank = std::nullopt) {
  constexpr std::size_t most = 3;
  std::size_t quoted = 0;
  for (const record::Finding& finding : job.findings) {
    if (finding.kind != name_of(trouble.fault)) continue;
    if (rank && std::ranges::count(finding.suspects, rank, &record::Suspect::rank) == 0) continue;
    if (quoted == 0) trouble.named = finding.suspects;
    if (quoted++ < most) trouble.evidence.push_back(in_its_words(job, finding.summary));
  }
}

/// The first result that did not finish, and how far it got.
std::optional<std::pair<std::string, std::string>> unfinished(const Fleet& fleet, int job) {
  for (const int index : fleet.results_of(job)) {
    const record::Result& result = fleet.document().results[index];
    if (record::status_of(result) != record::Status::incomplete) continue;
    const auto* collective = std::get_if<record::CollectiveResult>(&result);
    std::string place = collective ? "before its first row" : "before its result";
    if (collective && !collective->rows.empty())
      place = "after " + describe_bytes(collective->rows.back().bytes);
    return std::pair{std::string{record::test_of(result)}, place};
  }
  return std::nullopt;
}

/// A result that failed, whether by wrong elements, a residual or a least bandwidth of the user's.
Trouble failure_of_group(const Fleet& fleet, const Figures& figures, int job) {
  const record::Job& info = fleet.job(job);
  for (const int index : fleet.results_of(job)) {
    const record::Result& result = fleet.document().results[index];
    std::vector<Count> sizes;
    Count wrong = 0;
    for (const Figure& figure : figures.of_job(job)) {
      if (figure.result != index || figure.wrong <= 0 || figure.rank >= 0) continue;
      wrong += figure.wrong;
      sizes.push_back(figures.series_of(figure).subject.bytes);
    }
    if (wrong == 0 && record::status_of(result) != record::Status::fail) continue;
    if (std::holds_alternative<record::ProbeResult>(result)) continue;

    Trouble trouble{.fault = Fault::wrong, .test = std::string{record::test_of(result)}};
    const auto* linpack = std::get_if<record::LinpackResult>(&result);
    if (wrong > 0) {
      trouble.what = text("{} gave {} wrong value{} at {}", trouble.test, wrong, wrong == 1 ? "" : "s",
                          describe_sizes(sizes));
    } else if (linpack) {
      trouble.what = text("Linpack at N={} failed its check{}", linpack->n,
                          linpack->residual ? text(", with a residual of {:g}", *linpack->residual) : "");
    } else if (std::ranges::count(info.findings, "slow", &record::Finding::kind) > 0) {
      trouble.fault = Fault::slow;
      trouble.what = trouble.test + " is under the least bandwidth that was asked for";
    } else {
      trouble.what = trouble.test + " failed its check";
    }
    quote_findings(trouble, info);
    return trouble;
  }
  return {};
}

}  // namespace

std::string_view name_of(Fault fault) {
  constexpr std::array names{"none", "slow", "incomplete", "lost", "hung", "wrong"};
  return names.at(static_cast<std::size_t>(fault));
}

Trouble breakdown_of(const Fleet& fleet, int job) {
  const record::Job& info = fleet.job(job);
  const auto cut = unfinished(fleet, job);
  Trouble trouble{.fault = fault_of_exit(info.exit_status.value_or(0)), .test = cut ? cut->first : info.step};
  for (const Fault fault : {Fault::lost, Fault::hung}) {
    if (std::ranges::count(info.findings, name_of(fault), &record::Finding::kind) > 0) trouble.fault = fault;
  }
  // A run in which nothing applied exits 8, and is not broken.
  const bool is_whole = !cut && info.error.empty() && !fleet.results_of(job).empty();
  if (trouble.fault == Fault::incomplete && is_whole) return {};
  if (!trouble && (cut || !info.error.empty())) trouble.fault = Fault::incomplete;
  if (!trouble) return {};

  if (trouble.test.empty()) trouble.test = "the run";
  if (trouble.fault == Fault::hung) {
    trouble.what = trouble.test + " hung";
  } else if (trouble.fault == Fault::lost) {
    trouble.what = trouble.test + " crashed or failed";
  } else if (cut && !info.exit_status) {
    trouble.what =
        text("{} ends {}: it hung, it was killed, or its output was cut", trouble.test, cut->second);
  } else {
    trouble.what = trouble.test + (cut ? " did not finish" : " could not run");
  }
  quote_findings(trouble, info);
  if (trouble.evidence.empty() && !info.error.empty())
    trouble.evidence.push_back(in_its_words(info, info.error));
  if (trouble.evidence.empty() && info.exit_status)
    trouble.evidence.push_back(text("exit status {}", *info.exit_status));
  return trouble;
}

Trouble trouble_of(const Fleet& fleet, const Figures& figures, int job, const Figure& figure) {
  const Series& series = figures.series_of(figure);
  const std::string& test = series.subject.test;
  if (figure.wrong > 0) {
    Trouble trouble{Fault::wrong, test,
                    text("{} gave {} wrong value{}", test, figure.wrong, figure.wrong == 1 ? "" : "s")};
    quote_findings(trouble, fleet.job(job), figure.peer < 0 ? std::optional{figure.rank} : std::nullopt);
    return trouble;
  }
  const auto shortfall = figure.disturbed ? std::nullopt : series.shortfall(figure.value);
  if (!shortfall) return {};
  return {Fault::slow, test, text("{} gives {}", test, describe_shortfall(*shortfall)), shortfall};
}

void weigh_in(Trouble& so_far, Trouble repeat) {
  if (so_far.fault > Fault::slow || repeat.fault > Fault::slow) {
    if (repeat.fault > so_far.fault) so_far = std::move(repeat);
  } else if (so_far && (!repeat || repeat.comparison->measured > so_far.comparison->measured)) {
    so_far = std::move(repeat);
  }
}

std::vector<Trouble> troubles_of_group(const Fleet& fleet, const Figures& figures,
                                       std::span<const int> jobs) {
  std::vector<Trouble> troubles;
  std::map<int, double> best;
  for (const int job : jobs) {
    troubles.push_back(breakdown_of(fleet, job));
    troubles.push_back(failure_of_group(fleet, figures, job));
    for (const Figure& figure : figures.of_job(job)) {
      if (figure.rank < 0 && !figure.disturbed)
        best[figure.series] = std::max(best[figure.series], figure.value);
    }
  }
  troubles.push_back(trouble_of_curves(figures, best, fleet.is_noisy()));
  std::erase_if(troubles, std::logical_not{});
  std::ranges::stable_sort(troubles, std::greater{}, &Trouble::fault);
  return troubles;
}

std::string describe_rate(double value, std::string_view unit) {
  if (value >= 1000 && unit.starts_with('G')) return describe_rate(value / 1000, text("T{}", unit.substr(1)));
  int decimals = value >= 0.1 ? 2 : 4;
  if (value >= 10) decimals = value >= 100 ? 0 : 1;
  return text("{:.{}f} {}", value, decimals, unit);
}

std::string describe_shortfall(const record::Comparison& comparison) {
  constexpr std::array whose{"expected", "that this hardware should give", "of its peers", "of the baseline",
                             "of the contract"};
  return text("{}, {:.0f}% under the {} {}", describe_rate(comparison.measured, comparison.unit),
              -100 * comparison.margin(), describe_rate(comparison.expected, comparison.unit),
              whose.at(static_cast<std::size_t>(comparison.basis)));
}

}  // namespace shakedown::diagnosis
