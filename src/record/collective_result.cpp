#include "record/collective_result.hpp"

#include "record/json.hpp"

namespace shakedown::record {
namespace {

Json placement_json(const std::optional<Placement>& placement) {
  if (!placement) return nullptr;
  return {{"time_us", placement->time_us},
          {"algbw", placement->algbw},
          {"busbw", placement->busbw},
          {"wrong", or_null(placement->wrong)}};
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
          {"rows", Json::array()}};
  for (const CollectiveRow& row : result.rows) json["rows"].push_back(row_json(row));
}

}  // namespace shakedown::record
