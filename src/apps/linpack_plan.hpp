#pragma once

#include "apps/linpack_options.hpp"

namespace shakedown::apps {

struct LinpackPlan {
  linpack::Request request;
  RankLayout layout;
};

/// All processes call. Turns the flags and the input file into solves and ranks, or refuses them.
LinpackPlan plan_linpack(const LinpackOptions& options, World& processes, const Backend& backend);

}  // namespace shakedown::apps
