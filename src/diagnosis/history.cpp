#include "diagnosis/history.hpp"

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "diagnosis/diagnosis.hpp"
#include "diagnosis/health/host_checks.hpp"

namespace shakedown::diagnosis {
namespace {

/// The test of a finding that repeats an earlier one.
constexpr const char* history_test = "history";

/// The host's GPUs, NIC ports and DIMMs.
std::vector<record::Suspect> parts_of(const record::HostFacts& host) {
  std::vector<record::Suspect> parts;
  parts.reserve(host.gpus.size() + host.ports.size() + host.dimms.size());
  for (const record::GpuFacts& gpu : host.gpus)
    parts.push_back({.host = host.host, .device = gpu.pci_address, .serial = gpu.serial});
  for (const record::PortFacts& port : host.ports) parts.push_back(nic_of(host, port));
  for (const record::DimmFacts& dimm : host.dimms) parts.push_back(dimm_of(host, dimm.slot));
  return parts;
}

/// The serial of what has taken the part's place; empty if nothing is known to have.
std::string replacement_of(const record::Suspect& part, const Fleet& fleet) {
  const std::optional<int> host = fleet.host_named(part.host);
  const record::HostFacts* facts = host ? fleet.hosts()[*host].facts : nullptr;
  if (!facts || part.serial.empty()) return "";
  for (const record::Suspect& now : parts_of(*facts)) {
    if (now.device == part.device && now.dimm == part.dimm && now.serial != part.serial) return now.serial;
  }
  return "";
}

/// None if it has left the fleet.
std::optional<record::Suspect> where_now(record::Suspect part, const Fleet& fleet) {
  part.rank.reset();  // ranks are numbered anew when a host comes back
  if (part.serial.empty()) return part;
  for (const record::HostFacts& host : fleet.document().hosts) {
    for (record::Suspect& now : parts_of(host)) {
      if (now.serial == part.serial) return std::move(now);
    }
  }
  return replacement_of(part, fleet).empty() ? std::optional{part} : std::nullopt;
}

bool is_accepted(const record::Suspect& part, const record::EarlierCheck& check) {
  return std::ranges::count(check.accepted, describe(part)) > 0;
}

/// What --accept takes for it, from the most exact.
Words names_of(const record::Suspect& part) {
  Words names{part.serial, part.port.empty() ? "" : text("{}/{}", part.host, part.port),
              part.device.empty() ? "" : text("{}/{}", part.host, part.device), part.host, part.group};
  std::erase(names, "");
  return names;
}

std::string outcome_of(const record::Finding& finding, const record::EarlierCheck& check, const Fleet& fleet,
                       const HostVerdicts& hosts) {
  Words outcomes;
  bool has_passed = true;
  for (const record::Suspect& part : finding.suspects) {
    if (const std::string serial = replacement_of(part, fleet); !serial.empty()) {
      outcomes.push_back(text("serial {} was replaced by {}", part.serial, serial));
    } else if (finding.kind == record::FindingKind::wrong && is_accepted(part, check)) {
      outcomes.push_back(text("WAIVER: {} was accepted despite its wrong data", describe(part)));
    }
    const std::optional<int> host = fleet.host_named(part.host);
    has_passed = has_passed && (host ? hosts.all[*host].verdict == record::Verdict::pass
                                     : hosts.good.size() == hosts.all.size());
  }
  return text("{}{}{}", name_some(outcomes), outcomes.empty() ? "" : "; ",
              has_passed ? "it has passed" : "it has not passed yet");
}

/// One part, or the two ends of a link. What is done to either end is done to the link.
void carry_over(Context& context, const record::EarlierCheck& check, const record::Finding& finding,
                std::span<const record::Suspect> suspects) {
  std::vector<record::Suspect> parts;
  std::vector<int> hosts;
  for (const record::Suspect& suspect : suspects) {
    const std::optional<record::Suspect> part = where_now(suspect, context.fleet());
    if (!part || is_accepted(suspect, check)) return;
    parts.push_back(*part);
    if (const std::optional<int> host = context.fleet().host_named(part->host)) hosts.push_back(*host);
  }
  const bool is_link = parts.size() > 1;
  const std::string name =
      is_link ? text("the link between {} and {}", describe(parts.front()), describe(parts.back()))
              : describe(parts.front());
  if (!context.is_first_report(text("{} {}", history_test, name))) return;
  const std::string waiver = shell_line({"--accept", names_of(parts.front()).at(0)});
  context.report(
      {.kind = record::FindingKind::wrong,
       .summary = text("{}: it gave wrong data in the check of {}", name, check.started),
       .suspects = parts,
       .test = history_test,
       .evidence = {finding.summary},
       .advice = is_link
                     ? text("Wrong data comes and goes, so passing now does not clear a link. Replace one "
                            "of its ends. If you mend what joins them, or no serial shows the change, add "
                            "`{}` to --recheck.",
                            waiver)
                     : text("Wrong data comes and goes, so passing now does not clear a part. Replace it. If "
                            "it has no serial to show that, or you keep it, add `{}` to --recheck.",
                            waiver)},
      hosts);
}

/// A GPU that is still in its host may have no rank now, as with other CUDA_VISIBLE_DEVICES.
void require_tested_again(Context& context, const record::EarlierCheck& check,
                          const record::Suspect& suspect) {
  const Fleet& fleet = context.fleet();
  const std::optional<int> number = fleet.host_named(suspect.host);
  if (!number || !suspect.rank || suspect.device.empty()) return;
  const Fleet::Host& host = fleet.hosts()[*number];
  if (!host.facts || host.ranks.empty()) return;
  const auto gpu = std::ranges::find(host.facts->gpus, suspect.device, &record::GpuFacts::pci_address);
  const auto is_on_it = [&](int rank) { return fleet.device(rank).device == suspect.device; };
  if (gpu == host.facts->gpus.end() || std::ranges::any_of(host.ranks, is_on_it)) return;
  const record::Suspect part{.host = host.name, .device = gpu->pci_address, .serial = gpu->serial};
  if (!context.is_first_report(text("{} untested {}", history_test, describe(part)))) return;
  context.report({.kind = record::FindingKind::incomplete,
                  .summary = text("{}: it did not pass the check of {}, and has no rank in this one",
                                  describe(part), check.started),
                  .suspects = {part},
                  .test = history_test,
                  .advice = "Make this GPU visible to the check, and use --recheck again."},
                 std::vector{*number});
}

}  // namespace

void examine_history(Context& context) {
  for (const record::EarlierCheck& check : context.fleet().document().check->history) {
    for (const record::Finding& finding : check.findings) {
      const std::span suspects{finding.suspects};
      for (const record::Suspect& suspect : suspects) require_tested_again(context, check, suspect);
      if (finding.kind != record::FindingKind::wrong) continue;
      const std::size_t together = suspects.size() == 2 ? 2 : 1;
      for (std::size_t at = 0; at < suspects.size(); at += together)
        carry_over(context, check, finding, suspects.subspan(at, together));
    }
  }
}

Words describe_history(const Fleet& fleet, const HostVerdicts& hosts) {
  Words lines;
  for (const record::EarlierCheck& check : fleet.document().check->history) {
    for (const record::Finding& finding : check.findings) {
      if (record::EarlierCheck::is_note(finding)) {
        lines.push_back(text("{} {}", finding.summary, join(finding.evidence, " ")));
        continue;
      }
      lines.push_back(text("The check of {} found [{}] {}. Since then, {}.", check.started,
                           name_of(finding.kind), finding.summary, outcome_of(finding, check, fleet, hosts)));
    }
  }
  return lines;
}

record::Finding replacement_of_contract(const record::Document& judged,
                                        const std::vector<record::Expectation>& expectations) {
  record::Document anew = judged;
  anew.expectations = expectations;
  diagnose(anew);
  record::Finding note{
      .kind = record::FindingKind::setting,
      .summary = text("The contract was replaced after the check of {}.", judged.run.started),
      .test = "contract"};
  const auto tell = [&](const char* how, const record::Document& one, const record::Document& other) {
    Words clauses;
    for (const record::ClauseOutcome& clause : one.clauses) {
      const auto is_same = [&](const record::ClauseOutcome& any) {
        return any.clause == clause.clause && any.ordered == clause.ordered;
      };
      if (std::ranges::none_of(other.clauses, is_same))
        clauses.push_back(text("{}: {}", clause.clause, clause.ordered));
    }
    if (!clauses.empty()) note.evidence.push_back(text("{} {}.", how, join(clauses, "; ")));
  };
  tell("It no longer orders", judged, anew);
  tell("It now orders", anew, judged);
  if (note.evidence.empty())
    note.evidence.emplace_back("Its title, order or `override` has changed, and no figure.");
  return note;
}

std::vector<record::EarlierCheck> history_after(const record::Document& judged, const Words& accepted) {
  std::vector<record::EarlierCheck> history = judged.check->history;
  record::EarlierCheck last{.started = judged.run.started, .elapsed = judged.check->elapsed};
  std::ranges::copy_if(judged.findings, std::back_inserter(last.findings), [](const record::Finding& one) {
    return consequence(one) != record::Verdict::pass && one.test != history_test && !one.suspects.empty();
  });
  history.push_back(std::move(last));

  for (const std::string& name : accepted) {
    const auto is_meant = [&](const std::string& own) { return lower_case(own) == lower_case(trim(name)); };
    bool is_known = false;
    for (record::EarlierCheck& check : history) {
      for (const record::Finding& finding : check.findings) {
        for (const record::Suspect& part : finding.suspects) {
          if (finding.kind != record::FindingKind::wrong || std::ranges::none_of(names_of(part), is_meant))
            continue;
          is_known = true;
          if (!is_accepted(part, check)) check.accepted.push_back(describe(part));
        }
      }
    }
    if (!is_known)
      throw UsageError{"--accept: {} is not the serial or the host of a part that gave wrong data",
                       quote(name)};
  }
  return history;
}

}  // namespace shakedown::diagnosis
