#pragma once

#include <string>
#include <string_view>

#include "base/format.hpp"

namespace shakedown {

std::string_view version();
/// "unknown" if the source was not a git checkout.
std::string_view commit();

inline std::string describe_build() { return text("{} (commit {})", version(), commit()); }

}  // namespace shakedown
