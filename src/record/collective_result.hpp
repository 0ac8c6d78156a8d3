#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "record/verdict.hpp"

namespace shakedown::record {

struct Placement {
  double time_us = 0;
  double algbw = 0;            ///< 10^9 B/s
  double busbw = 0;            ///< 10^9 B/s
  std::optional<Count> wrong;  ///< elements; none if unchecked
};

struct CollectiveRow {
  Count bytes = 0;
  Count count = 0;
  std::string type;
  std::optional<std::string> op;
  std::optional<int> root;
  std::optional<Placement> out_of_place;
  std::optional<Placement> in_place;
};

struct CollectiveResult {
  std::string test;
  Status status = Status::incomplete;
  int ranks = 0;
  std::vector<std::string> notes;
  std::vector<CollectiveRow> rows;
};

void to_json(nlohmann::ordered_json& json, const CollectiveResult& result);

}  // namespace shakedown::record
