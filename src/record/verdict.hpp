#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shakedown::record {

/// A result starts incomplete, and stays so if the job ends early.
enum class Status : std::uint8_t { incomplete, pass, fail, unchecked, skipped };

struct Suspect {
  std::string host;
  std::optional<int> rank;
  std::string device;  ///< PCI address; empty if there is none
};

struct Finding {
  std::string kind;  ///< "wrong", "hung", "slow", "mismatch", ...
  std::string summary;
  std::vector<Suspect> suspects;
};

}  // namespace shakedown::record
