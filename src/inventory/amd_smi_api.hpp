#pragma once

// The part of AMD SMI that we call, all of which only reads. Its structures change with each release of
// ROCm, so these are the ones whose leading members never have; each ends in room for the library to fill.
// A test holds them against amdsmi.h where that exists.

#include <array>
#include <cstdint>

#include "base/shared_library.hpp"

namespace shakedown::inventory::amd_smi {

using Handle = void*;

inline constexpr std::uint64_t only_gpus = 2;
inline constexpr int hot_spot = 1;
inline constexpr int current = 0;
inline constexpr int link_down = 0;
inline constexpr int link_up = 1;  ///< any other state is a port that is not wired
inline constexpr std::uint64_t unsupported = ~std::uint64_t{0};

struct ErrorCounts {
  std::uint64_t corrected = 0;
  std::uint64_t uncorrected = 0;
  std::uint64_t deferred = 0;  ///< uncorrected too, in data that nothing has read yet; most of an MI300's are
  std::array<std::uint64_t, 61> room{};
};

/// From ROCm 6.4.
struct Links {
  std::uint32_t count = 0;
  std::array<int, 8> states{};
  std::array<std::uint64_t, 60> room{};
};

/// From ROCm 6.3, on MI300 and later. The firmware counts its ticks, and those in which each limit held.
struct Violations {
  std::array<std::uint64_t, 2> times{};
  std::uint64_t ticks = 0;
  std::uint64_t hot_signal = 0;
  std::uint64_t power = 0;
  std::uint64_t socket_heat = 0;
  std::uint64_t regulator_heat = 0;
  std::uint64_t memory_heat = 0;
  std::array<std::uint64_t, 4096> room{};
};

inline constexpr Function<std::uint64_t> init{"amdsmi_init"};
inline constexpr Function<> shutdown{"amdsmi_shut_down"};
/// The address is domain << 16 | bus << 8 | device << 3 | function.
inline constexpr Function<std::uint64_t, Handle*> by_address{"amdsmi_get_processor_handle_from_bdf"};
inline constexpr Function<Handle, ErrorCounts*> ecc_errors{"amdsmi_get_gpu_total_ecc_count"};
inline constexpr Function<Handle, std::uint32_t*, void*> bad_pages{"amdsmi_get_gpu_bad_page_info"};
inline constexpr Function<Handle, Links*> links{"amdsmi_get_gpu_xgmi_link_status"};
inline constexpr Function<Handle, Violations*> violations{"amdsmi_get_violation_status"};
inline constexpr Function<Handle, int, int, std::int64_t*> temperature{"amdsmi_get_temp_metric"};

}  // namespace shakedown::inventory::amd_smi
