// The sheet for signing, which opens the page and prints as its first page.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>

#include "base/words.hpp"
#include "record/source.hpp"
#include "report/coverage.hpp"
#include "report/formatting.hpp"
#include "report/html/hardware.hpp"
#include "report/html/sections.hpp"
#include "report/overview.hpp"
#include "report/sha256.hpp"

namespace shakedown::report {
namespace {

constexpr std::size_t most_on_sheet = 4;  ///< of any list but the clauses

/// "2026-01-31 12:00:00 UTC, for 8 h 5 min"
std::string time_and_length(const std::string& started, std::optional<double> seconds) {
  if (!(seconds > 0)) return record::readable_time(started);
  const double whole = std::ceil(*seconds);
  const double minutes = std::floor(whole / 60);
  std::string length = text("{:.0f} s", std::fmod(whole, 60));
  if (minutes > 0) length = text("{:.0f} min {}", minutes, length);
  if (minutes >= 60) length = text("{:.0f} h {:.0f} min", std::floor(minutes / 60), std::fmod(minutes, 60));
  return text("{}, for {}", record::readable_time(started), length);
}

/// The first few, and where the others are.
Words first_of(Words lines, std::string_view section) {
  const std::size_t all = lines.size();
  if (all <= most_on_sheet) return lines;
  lines.resize(most_on_sheet - 1);
  lines.push_back(text("… and {} more, under {}.", all - lines.size(), section));
  return lines;
}

Markup when_tested(const PageData& page) {
  const record::Document& document = page.document;
  if (!document.check || !document.sources.empty()) return fact("Measured", record::when_measured(document));
  const std::string latest = time_and_length(document.run.started, document.check->elapsed);
  const std::vector<record::EarlierCheck>& history = document.check->history;
  if (history.empty()) return fact("Measured", latest);
  return fact("First check", time_and_length(history.front().started, history.front().elapsed)) +=
         fact(history.size() == 1 ? "Recheck" : text("Last of {} rechecks", history.size()), latest);
}

Table clause_table(std::span<const record::ClauseOutcome> outcomes) {
  constexpr std::array words{"met", "not met", "not checked"};
  Table table{{"Clause", "Ordered", "Found, at worst", ""}, outcomes.size()};
  for (const record::ClauseOutcome& one : outcomes)
    table.add({one.clause, one.ordered, one.found,
               badge(one.verdict, words.at(static_cast<std::size_t>(one.verdict)))});
  return table;
}

/// Clauses that were met are the first to make way.
Markup ordered_and_found(std::vector<record::ClauseOutcome> outcomes, std::size_t most_rows) {
  if (outcomes.empty()) return remark("No contract was given, so nothing was compared with an order.");
  if (outcomes.size() <= most_rows) return clause_table(outcomes).finish();
  const auto is_met = [](const record::ClauseOutcome& one) { return one.verdict == record::Verdict::pass; };
  std::ranges::stable_sort(outcomes, {}, [&](const record::ClauseOutcome& one) {
    return std::pair{is_met(one), one.verdict != record::Verdict::fail};
  });
  const std::span rest = std::span{outcomes}.subspan(most_rows);
  return clause_table(std::span{outcomes}.first(most_rows)).finish() +=
         remark(text("… and {}, of which {} met, under Contract.", counted(std::ssize(rest), "more clause"),
                     std::ranges::count_if(rest, is_met)));
}

Words findings_in_brief(const record::Document& document) {
  Words lines;
  for (const record::Finding* finding : findings_by_weight(document))
    lines.push_back(text("[{}] {}", label_of(*finding), finding->summary));
  return first_of(std::move(lines), "Findings");
}

/// Only the last, since the sheet is one page.
Words replaced_contract(const record::Document& document) {
  Words lines;
  if (!document.check) return lines;
  for (const record::EarlierCheck& check : document.check->history) {
    for (const record::Finding& finding : check.findings) {
      if (record::EarlierCheck::is_note(finding)) lines = {finding.summary + " Each change is under Tests."};
    }
  }
  return lines;
}

Words history_in_brief(const record::Document& document) {
  Count findings = 0;
  if (!document.check) return {};
  for (const record::EarlierCheck& check : document.check->history)
    findings += std::ranges::count_if(check.findings, std::not_fn(record::EarlierCheck::is_note));
  if (findings == 0) return {};
  return {text("Earlier checks had {}. What became of each is under Tests.", counted(findings, "finding"))};
}

Words what_was_found(const record::Document& document) {
  Words lines = delivery_in_brief(document);
  append(lines, findings_in_brief(document));
  append(lines, history_in_brief(document));
  return lines;
}

Words waivers_in(const record::Document& document) {
  Words parts;
  if (!document.check) return parts;
  for (const record::EarlierCheck& check : document.check->history) append(parts, check.accepted);
  return parts;
}

Table record_table(std::span<const RecordFile> files) {
  Table table{{"Record", "Measured", "SHA-256"}, files.size()};
  for (const RecordFile& file : files) table.add({file.name, file.measured, code(file.sha256)});
  return table;
}

Markup hashes(const std::vector<RecordFile>& files) {
  if (files.size() == 1)
    return markup("<p>SHA-256 of {}: {}</p>", files.front().name, code(files.front().sha256));
  if (files.size() <= most_on_sheet) return record_table(files).finish();
  return remark(text("The SHA-256 of each of the {} records is under Records.", files.size()));
}

Markup signature_lines() {
  Markup lines;
  for (const char* party : {"For the supplier", "For the customer"})
    lines += markup("<div><b>{}</b><span>Name</span><span>Date</span><span>Signature</span></div>", party);
  return markup(R"(<div class="signatures">{}</div>)", lines);
}

/// The clauses get the lines of a printed page that the rest of the sheet leaves.
std::size_t room_for_clauses(const PageData& page) {
  constexpr std::ptrdiff_t lines_of_a_page = 42;
  constexpr std::ptrdiff_t letters_of_a_line = 140;
  constexpr std::ptrdiff_t fewest = 8;
  const record::Document& document = page.document;
  std::ptrdiff_t left =
      lines_of_a_page - std::min(2 * std::ssize(page.files), std::ptrdiff_t{2 * most_on_sheet});
  for (const Words& list : {warnings_on(document), document.run.notices, replaced_contract(document),
                            Words{joined(waivers_in(document))}, Words{document.criteria.title},
                            what_was_found(document), what_was_not_tested(document)}) {
    left -= list.empty() || list.front().empty() ? 0 : 2;
    for (const std::string& line : list) left -= divide_up(std::ssize(line), letters_of_a_line);
  }
  left -= 2 * (std::ssize(host_list(page.hosts)) / (letters_of_a_line / 2));
  // Long lists of models or versions wrap.
  for (const record::ClauseOutcome& one : document.clauses)
    left -= std::ssize(one.ordered + one.found) / (letters_of_a_line / 2);
  return std::max(left, fewest);
}

}  // namespace

RecordFile describe_record(std::string name, std::string_view json, const record::Document& document) {
  return {std::move(name), sha256(json),
          document.check ? time_and_length(document.run.started, document.check->elapsed)
                         : record::when_measured(document)};
}

std::string_view verdict_word(record::Verdict verdict) {
  return std::array{"Pass", "Fail", "Inconclusive"}.at(static_cast<std::size_t>(verdict));
}

Markup signing_sheet(const PageData& page) {
  const record::Document& document = page.document;
  const record::Verdict verdict = judge(document).verdict;
  Markup sheet = markup(R"(<p class="brand">Shakedown report</p>)");
  if (!document.criteria.title.empty())
    sheet += markup(R"(<p class="title">{}</p>)", document.criteria.title);
  sheet += markup(R"(<div class="verdict {}"><h1>{}</h1><p>{}</p></div>)", name_of(verdict),
                  verdict_word(verdict), headline(document));

  Words warnings = warnings_on(document);
  append(warnings, document.run.notices);
  append(warnings, replaced_contract(document));
  if (const Words waivers = waivers_in(document); !waivers.empty())
    warnings.push_back("Accepted by a waiver, despite wrong data: " + joined(waivers, "; "));
  if (std::ranges::any_of(document.expectations, &record::Expectation::overrides))
    warnings.emplace_back("The contract's figures replace the built-in ones, also where they are lower.");
  for (const std::string& warning : warnings) sheet += markup(R"(<p class="warning">{}</p>)", warning);

  Markup facts = fact("Order", document.criteria.order);
  facts +=
      fact(page.hosts.size() > 1 ? counted(std::ssize(page.hosts), "host") : "Host", host_list(page.hosts));
  facts += fact("Devices", devices_in(document));
  facts += fact("Level", document.check ? document.check->level : "");
  sheet += markup(R"(<dl class="facts">{}{}</dl>)", facts, when_tested(page));

  sheet += titled("Ordered", ordered_and_found(document.clauses, room_for_clauses(page)));
  sheet += titled("Found", bullets(what_was_found(document)));
  const Words untested = what_was_not_tested(document);
  sheet += titled("Not tested", untested.empty() && document.check
                                    ? bullets({"No step, host or device was left out."})
                                    : bullets(untested));
  return markup(R"(<header class="sheet">{}{}{}</header>)", sheet, hashes(page.files), signature_lines());
}

Markup contract_section(const PageData& page) {
  return page.document.clauses.size() > room_for_clauses(page) ? clause_table(page.document.clauses).finish()
                                                               : Markup{};
}

Markup records_section(const PageData& page) {
  return page.files.size() > most_on_sheet ? record_table(page.files).finish() : Markup{};
}

}  // namespace shakedown::report
