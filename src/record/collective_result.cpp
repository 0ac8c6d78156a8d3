#include "record/collective_result.hpp"

#include "record/json.hpp"

namespace shakedown::record {
namespace {

Json placement_json(const std::optional<Placement>& placement) {
  if (!placement) return nullptr;
  return {{"time_us", placement->time_us},       {"algbw", placement->algbw},
          {"busbw", placement->busbw},           {"wrong", or_null(placement->wrong)},
          {"enqueue_us", placement->enqueue_us}, {"rank_times_us", placement->rank_times_us}};
}

Json row_json(const CollectiveRow& row) {
  return {{"bytes", row.bytes},
          {"count", row.count},
          {"type", row.type},
          {"op", or_null(row.op)},
          {"root", or_null(row.root)},
          {"out_of_place", placement_json(row.out_of_place)},
          {"in_place", placement_json(row.in_place)}};
}

}  // namespace

void to_json(Json& json, const CollectiveResult& result) {
  json = {{"test", result.test},
          {"status", result.status},
          {"ranks", result.ranks},
          {"notes", result.notes},
          {"average_busbw", or_null(result.average_busbw)}};
  for (const auto& [group, ranks, average_busbw] : result.groups) {
    json["groups"].push_back({{"group", group}, {"ranks", ranks}, {"average_busbw", average_busbw}});
  }
  if (const auto& skipped = result.skipped_sizes) {
    json["skipped_sizes"] = {{"min_bytes", skipped->min_bytes}, {"max_bytes", skipped->max_bytes}};
  }
  for (const auto& [name, max_ms, mean_ms, stdev_ms, count] : result.calls) {
    json["calls"].push_back(
        {{"name", name}, {"max_ms", max_ms}, {"mean_ms", mean_ms}, {"stdev_ms", stdev_ms}, {"count", count}});
  }
  json["rows"] = Json::array();
  for (const CollectiveRow& row : result.rows) json["rows"].push_back(row_json(row));
}

}  // namespace shakedown::record
