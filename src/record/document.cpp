#include "record/document.hpp"

#include <array>

#include "base/version.hpp"
#include "record/json.hpp"

namespace shakedown::record {
namespace {

Json or_null(const std::string& words) { return words.empty() ? Json(nullptr) : Json(words); }

template <class Item, class Convert>
Json list_of(const std::vector<Item>& items, const Convert& convert) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

Json suspect_json(const Suspect& suspect) {
  return {
      {"host", suspect.host}, {"rank", record::or_null(suspect.rank)}, {"device", or_null(suspect.device)}};
}

Json finding_json(const Finding& finding) {
  return {{"kind", finding.kind},
          {"summary", finding.summary},
          {"suspects", list_of(finding.suspects, suspect_json)}};
}

Json result_json(const Result& result) {
  return std::visit([](const auto& any) { return Json(any); }, result);
}

Json rank_json(const RankInfo& rank) {
  return {{"rank", rank.rank},
          {"host", rank.host},
          {"pid", rank.pid},
          {"device_index", rank.device_index},
          {"device_name", or_null(rank.device_name)},
          {"device", or_null(rank.pci_address)},
          {"memory_bytes", rank.memory_bytes}};
}

Json run_json(const RunInfo& run) {
  Json startup = Json::object();
  for (const auto& [phase, seconds] : run.startup_seconds) startup[phase] = seconds;
  return {{"id", run.id},
          {"started", run.started},
          {"shakedown_version", version()},
          {"commit", commit()},
          {"command", run.command},
          {"backend", run.backend},
          {"drill", record::or_null(run.drill)},
          {"shared_gpu", run.shared_gpu},
          {"notices", run.notices},
          {"versions", run.versions},
          {"tuning", run.tuning},
          {"startup_seconds", startup}};
}

Json document_json(const Document& document) {
  constexpr std::array verdicts{"pass", "fail", "inconclusive"};
  const Judgement judgement = judge(document);
  return {{"format", "shakedown-record"},
          {"version", 1},
          {"status", verdicts.at(static_cast<std::size_t>(judgement.verdict))},
          {"exit_status", document.ended ? Json(judgement.exit_status) : Json(nullptr)},
          {"error", document.mishap ? Json(document.mishap->message) : Json(nullptr)},
          {"run", run_json(document.run)},
          {"ranks", list_of(document.run.ranks, rank_json)},
          {"results", list_of(document.results, result_json)},
          {"findings", list_of(document.findings, finding_json)}};
}

std::string dump(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

std::optional<Json> record_of_run(std::string_view json, std::string_view id) {
  Json parsed = Json::parse(json, nullptr, /*allow_exceptions=*/false);
  const Json::json_pointer where{"/run/id"};
  if (!parsed.is_object() || !parsed.contains(where) || parsed.at(where) != id) return std::nullopt;
  return parsed;
}

}  // namespace

void to_json(Json& json, Status status) {
  constexpr std::array names{"incomplete", "pass", "fail", "unchecked", "skipped"};
  json = names.at(static_cast<std::size_t>(status));
}

std::string serialise(const Document& document) { return dump(document_json(document)); }

std::string serialise_over(const Document& document, std::string_view earlier) {
  const Json ours = document_json(document);
  std::optional<Json> kept = record_of_run(earlier, document.run.id);
  if (!kept) return dump(ours);

  Json& merged = *kept;
  if (merged["status"] != "fail") merged["status"] = ours["status"];
  merged["exit_status"] = ours["exit_status"];
  merged["error"] = ours["error"];
  for (const Json& finding : ours["findings"]) merged["findings"].push_back(finding);
  return dump(merged);
}

bool is_ended_record(std::string_view json, std::string_view id) {
  std::optional<Json> kept = record_of_run(json, id);
  return kept && !(*kept)["exit_status"].is_null();
}

}  // namespace shakedown::record
