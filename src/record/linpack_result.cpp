#include "record/linpack_result.hpp"

#include "record/json.hpp"

namespace shakedown::record {

void to_json(Json& json, const LinpackResult& result) {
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
          {"notes", result.notes}};
}

}  // namespace shakedown::record
