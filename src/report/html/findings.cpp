// The findings, and how each test stood.

#include <algorithm>
#include <cmath>

#include "base/words.hpp"
#include "record/latency.hpp"
#include "record/part.hpp"
#include "report/coverage.hpp"
#include "report/formatting.hpp"
#include "report/html/parts.hpp"
#include "report/html/sections.hpp"
#include "report/overview.hpp"

namespace shakedown::report {
namespace {

/// The measured measurement as a bar, with a line at the expected one and the tolerated stretch before it.
Markup gauge(const record::Comparison& comparison) {
  constexpr double expected_at = 80;  // percent of the width
  const auto place = [](double share) {
    return std::isfinite(share) ? std::clamp(share * expected_at, 0.0, 100.0) : 0;
  };
  const double limit = std::min(place(1 - comparison.tolerance), expected_at);
  return markup(
      R"(<svg class="gauge {}" viewBox="0 0 100 12" preserveAspectRatio="none" aria-hidden="true"><title>{}</title>)"
      R"(<rect class="slack" x="{:.1f}" width="{:.1f}" height="12"/><rect class="bar" y="3" width="{:.1f}" height="6"/>)"
      R"(<path d="M{} 0v12"/></svg>)",
      comparison.falls_short() ? "short" : "enough",
      text("{}; down to {} is tolerated", measured_against_expected(comparison),
           signed_percent(-comparison.tolerance)),
      limit, expected_at - limit, place(comparison.measured / comparison.expected), expected_at);
}

/// Advice puts commands between backticks.
Markup with_code(const std::string& words) {
  Markup shown;
  bool is_code = true;
  for (const std::string& piece : split(words, '`')) {
    is_code = !is_code;
    shown += is_code ? code(piece) : markup("{}", piece);
  }
  return shown;
}

/// "33.6 GB/s (-30.0%)"
Markup limit_with_margin(const record::Comparison& comparison) {
  return markup("{} <small>({})</small>", pass_limit(comparison), signed_percent(-comparison.tolerance));
}

Markup finding_card(const record::Finding& finding) {
  constexpr std::size_t most_suspects = 64;
  Markup facts = fact("Part", joined(name_parts(finding), "; ", most_suspects));
  if (const auto& comparison = finding.comparison) {
    const record::Comparison shown = record::in_own_unit(*comparison);
    facts += fact("Measured",
                  markup("<b>{}</b> {}{}", measured_against_expected(shown),
                         shown.unit == comparison->unit ? gauge(shown) : Markup{}, remark(shown.source)));
    facts += fact("Pass limit", limit_with_margin(shown));
  }
  facts += fact("Evidence", bullets(finding.evidence));
  facts += fact("Next", with_code(finding.advice));
  if (!finding.repeat.empty())
    facts += fact("Repeat", code(finding.repeat) += markup(R"( <button class="copy" hidden>Copy</button>)"));
  const record::Verdict weight = consequence(finding);
  return markup(
      "<details class=\"finding {}\" open><summary>{} {}</summary><dl>{}</dl></details>\n", name_of(weight),
      weight == record::Verdict::pass ? markup(R"(<span class="badge">{}</span>)", label_of(finding))
                                      : badge(weight, label_of(finding)),
      finding.summary, facts);
}

/// The row `above` may be of the same test, against another basis. Then only what differs is shown again.
std::vector<Cell> measured_cells(const record::TestSummary& summary, const record::TestSummary* above) {
  const auto words_of = [](const record::TestSummary& one) {
    const bool is_crowd = one.measurements > 1;
    return Words{one.test, is_crowd ? text("{} × {}", one.scope, one.measurements) : one.scope,
                 is_crowd ? quantity(one.median, one.worst.unit) : "",
                 quantity(one.worst.measured, one.worst.unit)};
  };
  Words words = words_of(summary);
  if (above != nullptr && std::tie(above->test, above->scope) == std::tie(summary.test, summary.scope)) {
    std::ranges::transform(
        words, words_of(*above), words.begin(),
        [](const std::string& own, const std::string& other) { return own == other ? "" : own; });
  }
  return {markup("<b>{}</b>", words[0]), markup(R"(<small class="n">{}</small>)", words[1]), words[2],
          words[3]};
}

Markup summaries_table(const record::Document& document) {
  const bool has_crowds = std::ranges::any_of(
      document.test_summaries, [](const auto& test_summary) { return test_summary.measurements > 1; });
  Table table{{"Test", "~", "~>Median", has_crowds ? ">Worst" : ">Measured", "~>Expected", ">Margin",
               ">Pass limit", "~", "Judged against"},
              400};
  const record::TestSummary* above = nullptr;
  const std::vector<record::TestSummary> test_summaries = summaries_by_test(document);
  for (const record::TestSummary& test_summary : test_summaries) {
    const record::Comparison& worst = test_summary.worst;
    std::vector<Cell> cells = measured_cells(test_summary, above);
    above = &test_summary;
    if (worst.basis == record::Basis::none) {
      cells.insert(cells.end(), {"", "", "", "", markup("<small>speed not judged</small>")});
    } else {
      const std::string margin = signed_percent(worst.margin());
      cells.insert(cells.end(),
                   {quantity(worst.expected, worst.unit),
                    worst.falls_short() ? badge(record::Verdict::fail, margin) : markup("{}", margin),
                    limit_with_margin(worst), gauge(worst),
                    markup(R"({} <small class="wide">{}</small>)", name_of(worst.basis),
                           worst.source.empty() ? "" : "· " + worst.source)});
    }
    table.add(std::move(cells));
  }
  return table.finish();
}

/// Tests that ended alike on the same hosts share a row.
Markup results_table(const record::Document& document) {
  const std::vector<LeftOut> left_out = parts_left_out(document);
  std::map<std::tuple<bool, record::Status, std::string, std::string>, std::vector<std::string>> rows;
  for (const Tally& group : tally(document)) {
    std::map<std::string, std::vector<const record::Result*>> by_remarks;
    for (const record::Result* result : group.results)
      by_remarks[remarks_on(*result, document)].push_back(result);
    for (const auto& [remarks, results] : by_remarks) {
      std::vector<std::string> hosts;
      for (const record::Result* result : results) append(hosts, hosts_of(*result, document));
      std::string place = hosts.empty() ? place_of(*results.front(), document) : host_list(hosts);
      const std::optional<int> job = job_of(*results.front());
      for (const LeftOut& parts : left_out) {
        if (job && !parts.ranks.empty() && std::ranges::count(parts.steps, document.jobs.at(*job).step) > 0)
          place += ", without " + counted(std::ssize(parts.ranks), "rank");
      }
      rows[{group.status == record::Status::pass, group.status, place, remarks}].push_back(group.test);
    }
  }
  Table table{{"Status", "Tests", "Where", "Notes"}, 200};
  for (const LeftOut& parts : left_out)
    table.add({badge(record::Verdict::inconclusive, "not tested"), joined(parts.steps),
               parts.describe(document, /*most=*/128), "left out"});
  for (const auto& [ending, tests] : rows) {
    const auto& [passed, status, place, remarks] = ending;
    table.add({badge(status), joined(tests), place, remarks});
  }
  return table.finish();
}

Markup findings_by_kind(const std::vector<const record::Finding*>& findings) {
  std::map<std::pair<std::string, std::string>, std::pair<int, std::vector<std::string>>> kinds;
  for (const record::Finding* finding : findings) {
    auto& [count, places] = kinds[{label_of(*finding), finding->test}];
    ++count;
    for (const record::Suspect& part : finding->suspects)
      places.push_back(part.host.empty() ? part.group : part.host);
  }
  Table table{{">Findings", "Kind", "Test", "Where"}, 100};
  for (const auto& [kind, found] : kinds)
    table.add({text("{}", found.first), kind.first, kind.second, host_list(found.second, 40)});
  return table.finish();
}

}  // namespace

Markup findings_section(const PageData& page) {
  constexpr std::size_t few = 6;
  constexpr std::size_t most = 1000;
  const std::vector<const record::Finding*> findings = findings_by_weight(page.document);
  // None is folded: without a script, a browser would not print it.
  Markup cards;
  for (std::size_t at = 0; at < std::min(findings.size(), most); ++at) cards += finding_card(*findings[at]);
  if (findings.size() > most) cards += remark(text("The record holds {} more.", findings.size() - most));
  if (findings.size() <= few) return cards;
  return markup(R"({}<div class="tall">{}</div>)", findings_by_kind(findings), cards);
}

Markup tests_section(const PageData& page) {
  Markup content = titled("Speed", summaries_table(page.document));
  for (const std::string& caveat : page.document.caveats) {
    content += markup(R"(<p class="warning">{}</p>)", caveat);
  }
  return content += titled("Correctness", results_table(page.document));
}

}  // namespace shakedown::report
