#include "base/format.hpp"

#include <fmt/format.h>

namespace shakedown {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string quote(std::string_view raw) {
  constexpr std::size_t longest = 200;
  std::string shown = "'";
  for (const char letter : raw.substr(0, longest)) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code < 0x20 || code == 0x7f ? text("\\x{:02x}", code) : std::string{letter};
  }
  return shown + (raw.size() > longest ? "...'" : "'");
}

}  // namespace shakedown
