#pragma once

#include <string_view>

#include "base/error.hpp"

namespace shakedown::apps {

/// `shakedown info`. It passes if the back end that commands would use, `chosen`, works.
ExitStatus print_info(std::string_view chosen);

}  // namespace shakedown::apps
