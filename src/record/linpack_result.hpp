#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "record/verdict.hpp"

namespace shakedown::record {

struct LinpackResult {
  Status status = Status::incomplete;
  int ranks = 0;
  Count n = 0;
  Count nb = 0;
  int p = 0;
  int q = 0;
  std::optional<double> seconds;
  std::optional<double> gflops;
  std::optional<double> residual;  ///< none if unchecked; written as null if it is not finite
  std::vector<std::string> notes;
};

void to_json(nlohmann::ordered_json& json, const LinpackResult& result);

}  // namespace shakedown::record
