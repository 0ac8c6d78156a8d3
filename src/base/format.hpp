#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace shakedown {

// Out of line, so that fmt's formatting code is compiled once and not in every file.
std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format under a name that argument-dependent look-up cannot confuse with std::format.
template <class... Args>
std::string text(fmt::format_string<Args...> pattern, Args&&... arguments) {
  return format_packed(pattern, fmt::make_format_args(arguments...));
}

/// `raw` in single quotes for a message: cut if long, with control characters escaped.
std::string quote(std::string_view raw);

}  // namespace shakedown
