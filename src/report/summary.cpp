#include <algorithm>
#include <array>

#include "record/latency.hpp"
#include "record/part.hpp"
#include "report/formatting.hpp"
#include "report/overview.hpp"
#include "report/report.hpp"
#include "report/screen.hpp"
#include "report/text_plot.hpp"

namespace shakedown::report {
namespace {

/// How much of each thing a summary shows.
struct Layout {
  std::size_t whole_findings = 0;
  std::size_t brief_findings = 0;
  std::size_t evidence = 0;
  std::size_t table_rows = 0;
  std::size_t notes = 0;
  int plot_height = 0;
  bool unjudged_rows = true;  ///< of tests that had nothing to be held against
};

constexpr std::string_view no_basis = "speed not judged: no reference";

/// The first that fits is taken.
constexpr std::array layouts{
    Layout{8, 12, 6, 30, 10, 8}, Layout{4, 12, 4, 24, 8, 6}, Layout{2, 8, 4, 20, 6, 6},
    Layout{2, 4, 3, 16, 4, 4},   Layout{1, 4, 3, 16, 4, 4},  Layout{1, 4, 3, 16, 4, 4, false},
    Layout{2, 6, 3, 16, 4, 0},   Layout{2, 6, 2, 4, 1, 0},   Layout{1, 4, 3, 12, 3, 0},
    Layout{1, 3, 3, 6, 2, 0},    Layout{1, 2, 2, 3, 2, 0},   Layout{1, 1, 2, 2, 1, 0},
    Layout{1, 0, 1, 1, 1, 0}};

void show_verdict(Screen& screen, const record::Document& document) {
  constexpr std::array labels{"PASS: ", "FAIL: ", "INCONCLUSIVE: "};
  const record::Verdict verdict = judge(document).verdict;
  screen.paragraph(labels.at(static_cast<std::size_t>(verdict)), headline(document), style_of(verdict), 5);
  const std::string what = joined({devices_in(document), host_list(all_hosts(document), 3)}, " on ");
  if (!what.empty()) screen.paragraph("", what, TextStyle::plain, 2);
  for (const std::string& warning : warnings_on(document))
    screen.paragraph("", warning, TextStyle::doubtful, 2);
}

void show_finding(Screen& screen, const record::Finding& finding, const Layout& layout) {
  const auto item = [&](std::string_view label, const std::string& words, int lines) {
    if (!words.empty()) screen.paragraph(text("  {:<10}", label), words, TextStyle::plain, lines);
  };
  screen.paragraph("", text("[{}] {}", label_of(finding), finding.summary), style_of(severity_of(finding)),
                   3);
  item("Part", joined(name_parts(finding), "; ", 3), 2);
  if (const auto& comparison = finding.comparison) {
    const record::Comparison own = record::in_own_unit(*comparison);
    item("Measured", joined({measured_against_expected(own), own.source}, ": "), 2);
  }
  const std::size_t shown = std::min(layout.evidence, finding.evidence.size());
  for (std::size_t at = 0; at < shown; ++at) {
    const bool cut = at + 1 == shown && shown < finding.evidence.size();
    item(at == 0 ? "Evidence" : "",
         finding.evidence[at] + (cut ? text(" (and {} more)", finding.evidence.size() - shown) : ""), 3);
  }
  item("Next", finding.advice, 4);
  if (!finding.repeat.empty()) screen.line(text("  {:<10}{}", "Repeat", finding.repeat));
}

void show_findings(Screen& screen, const std::vector<const record::Finding*>& findings,
                   const Layout& layout) {
  const std::size_t shown = std::min(findings.size(), layout.whole_findings + layout.brief_findings);
  for (std::size_t at = 0; at < shown; ++at) {
    const record::Finding& finding = *findings[at];
    if (at <= layout.whole_findings) screen.gap();
    if (at < layout.whole_findings) {
      show_finding(screen, finding, layout);
    } else {
      screen.paragraph("", text("[{}] {}", label_of(finding), finding.summary),
                       style_of(severity_of(finding)), 2);
    }
  }
  if (shown < findings.size()) {
    screen.line(text("... and {}, in the HTML report.",
                     counted(static_cast<Count>(findings.size() - shown), "more finding")));
  }
}

/// A row for each test and scope, with all of its bases.
std::vector<Screen::Row> summary_rows(const record::Document& document) {
  std::vector<Screen::Row> rows;
  for (const record::TestSummary& test_summary : summaries_by_test(document)) {
    const bool is_new = rows.empty() || rows.back().cells[0] != test_summary.test ||
                        rows.back().cells[1] != test_summary.scope;
    const record::Comparison& worst = test_summary.worst;
    if (is_new)
      rows.push_back(
          {{test_summary.test, test_summary.scope, quantity(test_summary.median, worst.unit), ""}});
    if (worst.basis == record::Basis::none) continue;
    Screen::Row& row = rows.back();
    row.cells.back() =
        joined({row.cells.back(), text("{} {}{}", name_of(worst.basis), signed_percent(worst.margin()),
                                       worst.falls_short() ? "!" : "")});
    if (worst.falls_short()) row.style = TextStyle::doubtful;
  }
  for (Screen::Row& row : rows) {
    if (row.cells.back().empty()) row.cells.back() = no_basis;
  }
  return rows;
}

void show_test_summaries(Screen& screen, std::vector<Screen::Row> rows, const Layout& layout) {
  if (rows.empty()) return;
  const std::size_t all = rows.size();
  if (!layout.unjudged_rows)
    std::erase_if(rows, [](const auto& row) { return row.cells.back() == no_basis; });
  if (rows.size() > layout.table_rows) {
    std::ranges::stable_partition(rows, [](const auto& row) { return row.style != TextStyle::plain; });
    rows.resize(layout.table_rows);
  }
  const std::size_t hidden = all - rows.size();
  const bool any_low = std::ranges::count(rows, TextStyle::doubtful, &Screen::Row::style) > 0;
  rows.insert(rows.begin(),
              {{"Test", "", "Median", any_low ? "Worst margin (! is too low)" : "Worst margin, against"},
               TextStyle::strong});
  screen.gap();
  screen.table(rows, "<<>");
  if (hidden > 0) screen.line(text("... and {}.", counted(static_cast<Count>(hidden), "more test")));
}

struct Note {
  std::string label;
  std::string words;
};

/// What did not pass, and what the measurements do not mean.
std::vector<Note> notes_on(const record::Document& document) {
  using enum record::Status;
  std::vector<Note> notes;
  for (const auto& [status, label] : {std::pair{fail, "Failed: "},
                                      {incomplete, "Incomplete: "},
                                      {unchecked, "Unchecked: "},
                                      {skipped, "Skipped: "}}) {
    if (status == fail && !document.findings.empty()) continue;  // they tell more
    if (std::string tests = tests_that_ended(status, document, /*most=*/6); !tests.empty())
      notes.push_back({label, std::move(tests)});
  }
  for (const std::string& caveat : document.caveats) notes.push_back({"Note: ", caveat});
  return notes;
}

void show_notes(Screen& screen, const std::vector<Note>& notes, const Layout& layout) {
  const std::size_t shown = std::min(notes.size(), layout.notes);
  for (std::size_t at = 0; at < shown; ++at)
    screen.paragraph(notes[at].label, notes[at].words, TextStyle::plain, 3);
  if (shown < notes.size())
    screen.line(text("... and {}.", counted(static_cast<Count>(notes.size() - shown), "more note")));
}

}  // namespace

std::string summary(const record::Document& document, Terminal terminal) {
  const std::vector<const record::Finding*> findings = findings_by_weight(document);
  const std::vector<Screen::Row> test_summaries = summary_rows(document);
  const std::vector<Note> notes = notes_on(document);
  const std::vector<MeasurementGroup> groups = groups_of(document);
  Screen head{terminal};
  show_verdict(head, document);

  Screen screen = head;
  for (const Layout& layout : layouts) {
    screen = head;
    show_findings(screen, findings, layout);
    show_test_summaries(screen, test_summaries, layout);
    if (test_summaries.empty() && !notes.empty()) screen.gap();
    show_notes(screen, notes, layout);
    if (layout.plot_height > 0 && screen.rows() <= terminal.rows) {
      plot_curve(screen, groups, document, layout.plot_height);
    }
    if (screen.rows() <= terminal.rows) break;
  }
  return screen.content();
}

std::string reason(const record::Document& document) {
  const std::vector<const record::Finding*> findings = findings_by_weight(document);
  const record::Verdict verdict = judge(document).verdict;
  const bool explains = !findings.empty() && consequence(*findings.front()) == verdict;
  const std::string more = explains && findings.size() > 1 ? text(" (and {} more)", findings.size() - 1) : "";
  Screen screen{{.columns = 240}};
  const char* label = verdict == record::Verdict::pass ? "warning: " : "";
  screen.paragraph(text("{}{}: ", name_of(verdict), document.run.drill ? " (drill)" : ""),
                   explains ? label + findings.front()->summary + more : headline(document), TextStyle::plain,
                   1);
  return screen.content();
}

}  // namespace shakedown::report
