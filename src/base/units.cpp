#include "base/units.hpp"

#include <array>

#include "base/format.hpp"

namespace shakedown {

std::string describe_bytes(Count bytes) {
  if (bytes < kibibyte) return text("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / kibibyte;
  std::size_t unit = 0;
  for (; value >= kibibyte; ++unit) value /= kibibyte;
  return text("{:.1f} {}", value, units.at(unit));
}

}  // namespace shakedown
