#include <array>

#include "record/latency.hpp"
#include "report/escape.hpp"
#include "report/exports.hpp"
#include "report/formatting.hpp"
#include "report/overview.hpp"

namespace shakedown::report {
namespace {

enum class Outcome : std::uint8_t { passed, failure, error, skipped };

Outcome outcome_of(record::Verdict verdict) {
  return std::array{Outcome::passed, Outcome::failure, Outcome::error}.at(static_cast<std::size_t>(verdict));
}

/// JUnit has no word for unchecked, and that must not read as passed.
Outcome outcome_of(record::Status status) {
  using enum record::Status;
  if (status == pass) return Outcome::passed;
  if (status == fail) return Outcome::failure;
  return status == incomplete ? Outcome::error : Outcome::skipped;
}

class Suite {
 public:
  explicit Suite(std::string name) : name_{std::move(name)} {}

  void add(std::string_view name, Outcome outcome, std::string_view type, std::string_view message,
           const std::vector<std::string>& details = {}) {
    constexpr std::array elements{"system-out", "failure", "error", "skipped"};
    const auto index = static_cast<std::size_t>(outcome);
    ++counts_.at(index);
    Markup lines;
    for (const std::string& line : details) {
      if (!line.empty()) lines += markup("{}\n", line);
    }
    Markup attributes;
    if (outcome != Outcome::passed) attributes = markup(R"( message="{}")", message);
    if (outcome == Outcome::failure || outcome == Outcome::error) attributes += markup(R"( type="{}")", type);
    const bool says_nothing = attributes.empty() && lines.empty();
    cases_ +=
        markup("    <testcase classname=\"shakedown.{}\" name=\"{}\">{}</testcase>\n", name_, name,
               says_nothing ? Markup{} : markup("<{0}{1}>{2}</{0}>", elements.at(index), attributes, lines));
  }

  [[nodiscard]] Markup finish() const {
    const auto [passed, failures, errors, skipped] = counts_;
    if (cases_.empty()) return {};
    return markup(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  "
        "</testsuite>\n",
        name_, passed + failures + errors + skipped, failures, errors, skipped, cases_);
  }

 private:
  std::string name_;
  std::array<int, 4> counts_{};
  Markup cases_;
};

std::vector<std::string> details_of(const record::Finding& finding) {
  const auto labelled = [](const char* label, const std::string& words) {
    return words.empty() ? words : label + words;
  };
  std::vector<std::string> lines{finding.summary, labelled("Part: ", describe(finding.suspects))};
  if (finding.comparison)
    lines.push_back("Measured: " + measured_against_expected(record::in_own_unit(*finding.comparison)));
  lines.insert(lines.end(), finding.evidence.begin(), finding.evidence.end());
  lines.insert(lines.end(), {labelled("Next: ", finding.advice), labelled("Repeat: ", finding.repeat)});
  return lines;
}

}  // namespace

std::string junit(const record::Document& document) {
  const record::Verdict verdict = judge(document).verdict;
  std::vector<std::string> remarks = warnings_on(document);
  remarks.insert(remarks.end(), document.caveats.begin(), document.caveats.end());
  Suite overall{"verdict"};
  overall.add("verdict", outcome_of(verdict), name_of(verdict), headline(document), remarks);

  // Numbered, because readers merge cases of the same name.
  Suite findings{"findings"};
  for (std::size_t at = 0; at < document.findings.size(); ++at) {
    const record::Finding& finding = document.findings[at];
    findings.add(text("{}: {}", at,
                      joined({std::string{name_of(finding.kind)}, finding.test, describe(finding.suspects)})),
                 outcome_of(consequence(finding)), name_of(finding.kind), finding.summary,
                 details_of(finding));
  }
  Suite results{"results"};
  for (std::size_t at = 0; at < document.results.size(); ++at) {
    const record::Result& result = document.results[at];
    const std::string status{name_of(status_of(result))};
    results.add(text("{}: {}", at, joined({std::string{test_of(result)}, place_of(result, document)})),
                outcome_of(status_of(result)), status, joined({status, remarks_on(result, document)}, ": "));
  }
  return markup(
             "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites "
             "name=\"shakedown\">\n{}{}{}</testsuites>\n",
             overall.finish(), findings.finish(), results.finish())
      .code;
}

}  // namespace shakedown::report
