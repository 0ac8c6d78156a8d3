#include "record/linpack_result.hpp"

#include "record/json.hpp"

namespace shakedown::record {
namespace {

Json describe(const LinpackBurnIn& burn_in) {
  return {{"solves", burn_in.solves},
          {"differing", burn_in.differing},
          {"seconds", burn_in.seconds},
          {"min_gflops", burn_in.min_gflops},
          {"mean_gflops", burn_in.mean_gflops},
          {"max_gflops", burn_in.max_gflops},
          {"deviation", or_null(burn_in.deviation)},
          {"drift", or_null(burn_in.drift)}};
}

}  // namespace

void to_json(Json& json, const LinpackResult& result) {
  const LinpackMethod& method = result.method;
  json = {{"test", "linpack"},
          {"status", result.status},
          {"ranks", result.ranks},
          {"n", result.n},
          {"nb", result.nb},
          {"p", result.p},
          {"q", result.q},
          {"seconds", or_null(result.seconds)},
          {"gflops", or_null(result.gflops)},
          {"residual", or_null(result.residual)},
          {"variant", result.variant},
          {"threshold", result.threshold},
          {"method",
           {{"library", method.library},
            {"panel_width", method.panel_width},
            {"split", method.split},
            {"device_bytes", method.device_bytes}}},
          {"rank_seconds", result.rank_seconds},
          {"notes", result.notes}};
  if (result.gflops && result.dgemm_gflops) {
    json["dgemm_gflops"] = *result.dgemm_gflops;
    json["dgemm_share"] = *result.gflops / *result.dgemm_gflops;
  }
  for (const auto& [name, seconds] : result.phases) json["phase_seconds"][name] = seconds;
  for (const auto [seconds, done, gflops] : result.progress) {
    json["progress"].push_back({{"seconds", seconds}, {"done", done}, {"gflops", gflops}});
  }
  if (result.burn_in) json["burn_in"] = describe(*result.burn_in);
}

}  // namespace shakedown::record
