#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace shakedown {

/// Every size, count and index, in bytes or in elements.
using Count = std::int64_t;

inline constexpr Count kibibyte = 1024;
inline constexpr Count mebibyte = 1024 * kibibyte;
inline constexpr Count gibibyte = 1024 * mebibyte;

constexpr Count divide_up(Count value, Count divisor) { return (value + divisor - 1) / divisor; }
constexpr Count round_up(Count value, Count multiple) { return divide_up(value, multiple) * multiple; }
constexpr Count round_down(Count value, Count multiple) { return value / multiple * multiple; }

/// For people: "512 B", "1.5 GiB".
std::string describe_bytes(Count bytes);

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace shakedown
