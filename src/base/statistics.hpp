#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace shakedown {

/// NaN if there are none.
inline double median_of(std::vector<double> values) {
  if (values.empty()) return std::nan("");
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace shakedown
