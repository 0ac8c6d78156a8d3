#pragma once

#include <string>

#include "base/units.hpp"

namespace shakedown {

/// A file or pipe that a user wrote, with LF for every line end, plain spaces for no-break ones, and no byte
/// order mark. Throws a UsageError if it cannot be read or is too large.
std::string read_text_file(const std::string& path, Count most_bytes);

}  // namespace shakedown
