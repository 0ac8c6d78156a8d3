#pragma once

#include <iostream>
#include <string_view>

#include "base/format.hpp"

namespace shakedown {

/// One write, so that the lines of several processes do not mix.
inline void print_error(std::string_view program, std::string_view message) {
  std::cerr << text("{}: {}\n", program, message);
}

}  // namespace shakedown
