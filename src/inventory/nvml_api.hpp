#pragma once

// The part of NVML that we call, all of which only reads. A test holds it against nvml.h where that exists.

#include <array>
#include <cstdint>

#include "base/shared_library.hpp"

namespace shakedown::inventory::nvml {

using Handle = void*;
using EventSet = void*;

inline constexpr int not_supported = 3;
inline constexpr int no_permission = 4;
inline constexpr int not_found = 6;

inline constexpr int processor_clock = 1;
inline constexpr int memory_clock = 2;
inline constexpr int core_sensor = 0;
inline constexpr int corrected = 0;
inline constexpr int uncorrected = 1;
inline constexpr int since_driver_load = 0;
inline constexpr std::uint64_t xid_events = 0x8;
inline constexpr unsigned bare_metal = 0;
inline constexpr unsigned passed_through = 1;
inline constexpr unsigned virtual_gpu = 2;

// How far a GPU has come in registering with the NVSwitch fabric.
inline constexpr int fabric_not_started = 1;
inline constexpr int fabric_in_progress = 2;
inline constexpr int fabric_completed = 3;

// Recovery actions. Xid 154 logs the same numbers.
inline constexpr int reset_gpu = 1;
inline constexpr int reboot_node = 2;
inline constexpr int drain_and_reset = 4;

// Why the clock is held down.
inline constexpr std::uint64_t idle = 0x1;
inline constexpr std::uint64_t power_cap = 0x4;
inline constexpr std::uint64_t hardware_slowdown = 0x8;
inline constexpr std::uint64_t software_thermal = 0x20;
inline constexpr std::uint64_t hardware_thermal = 0x40;
inline constexpr std::uint64_t power_brake = 0x80;

// Fields, in MB/s. Blackwell answers only the second, which is of one link.
inline constexpr unsigned common_link_speed = 90;
inline constexpr unsigned link_speed = 164;
// Fields that count for one link, up to Hopper.
inline constexpr unsigned link_replays = 161;
inline constexpr unsigned link_recoveries = 162;
inline constexpr unsigned link_crc_errors = 163;
// The same from Blackwell on.
inline constexpr unsigned link_receive_errors = 208;
inline constexpr unsigned link_recovery_events = 215;
inline constexpr unsigned link_symbol_errors = 221;
// A field of the whole GPU.
inline constexpr unsigned recovery_action = 230;

inline constexpr int unsigned_int = 1;  ///< a field's type

struct PciInfo {
  std::array<char, 16> short_address{};
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned device = 0;
  unsigned id = 0;  ///< the device's in the upper half, the vendor's in the lower
  unsigned subsystem_id = 0;
  std::array<char, 32> address{};
};

struct Memory {
  unsigned version = 40U | (2U << 24U);  ///< its size, and 2
  std::uint64_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

struct Utilization {
  unsigned kernels = 0;  ///< percent of the time
  unsigned memory = 0;
};

struct Field {
  unsigned id = 0;
  unsigned scope = 0;
  std::array<std::int64_t, 2> times{};
  int type = 0;
  int status = 0;
  std::uint64_t value = 0;  ///< a union; a narrower unsigned number is in the low bytes
};

struct Fabric {
  std::array<unsigned char, 16> cluster{};
  int status = 0;  ///< once it is completed
  unsigned clique = 0;
  unsigned char state = 0;
};

struct VersionedFabric {
  unsigned version = 36U | (2U << 24U);  ///< its size, and 2
  Fabric fabric;
  unsigned health = 0;
};

struct Process {
  unsigned pid = 0;
  std::uint64_t bytes = 0;
  std::array<unsigned, 2> instances{};
};

struct EventData {
  Handle device = nullptr;
  std::uint64_t type = 0;
  std::uint64_t xid = 0;
  std::array<unsigned, 2> instances{};
};

using GetText = Function<Handle, char*, unsigned>;
using GetNumber = Function<Handle, unsigned*>;
using GetMode = Function<Handle, unsigned*, unsigned*>;  ///< now, and after the next reset
using GetNumberOf = Function<Handle, int, unsigned*>;

inline constexpr Function<> init{"nvmlInit_v2"};
inline constexpr Function<> shutdown{"nvmlShutdown"};
inline constexpr Function<char*, unsigned> driver_version{"nvmlSystemGetDriverVersion"};
inline constexpr Function<unsigned*> count{"nvmlDeviceGetCount_v2"};
inline constexpr Function<unsigned, Handle*> by_index{"nvmlDeviceGetHandleByIndex_v2"};
inline constexpr Function<const char*, Handle*> by_address{"nvmlDeviceGetHandleByPciBusId_v2"};
inline constexpr Function<Handle, PciInfo*> pci_info{"nvmlDeviceGetPciInfo_v3"};

inline constexpr GetText name{"nvmlDeviceGetName"};
inline constexpr GetText serial{"nvmlDeviceGetSerial"};
inline constexpr GetText uuid{"nvmlDeviceGetUUID"};
inline constexpr GetText firmware{"nvmlDeviceGetVbiosVersion"};
inline constexpr Function<Handle, int*, int*> capability{"nvmlDeviceGetCudaComputeCapability"};
inline constexpr GetNumber cores{"nvmlDeviceGetNumGpuCores"};
inline constexpr GetNumberOf max_clock{"nvmlDeviceGetMaxClockInfo"};
inline constexpr Function<Handle, Memory*> memory{"nvmlDeviceGetMemoryInfo_v2"};
inline constexpr GetNumber bus_width{"nvmlDeviceGetMemoryBusWidth"};
inline constexpr GetNumber power_limit{"nvmlDeviceGetEnforcedPowerLimit"};
inline constexpr GetNumber default_power_limit{"nvmlDeviceGetPowerManagementDefaultLimit"};
inline constexpr GetNumber own_generation{"nvmlDeviceGetGpuMaxPcieLinkGeneration"};
inline constexpr GetNumber max_generation{"nvmlDeviceGetMaxPcieLinkGeneration"};
inline constexpr GetNumber max_width{"nvmlDeviceGetMaxPcieLinkWidth"};
inline constexpr GetNumberOf link_state{"nvmlDeviceGetNvLinkState"};
inline constexpr Function<Handle, int, Field*> fields{"nvmlDeviceGetFieldValues"};
inline constexpr GetMode ecc_mode{"nvmlDeviceGetEccMode"};
inline constexpr GetMode mig_mode{"nvmlDeviceGetMigMode"};
inline constexpr GetNumber virtualization{"nvmlDeviceGetVirtualizationMode"};
inline constexpr Function<Handle, VersionedFabric*> versioned_fabric{"nvmlDeviceGetGpuFabricInfoV"};
inline constexpr Function<Handle, Fabric*> fabric{
    "nvmlDeviceGetGpuFabricInfo"};  ///< deprecated for the above

inline constexpr Function<Handle, int, int, std::uint64_t*> ecc_errors{"nvmlDeviceGetTotalEccErrors"};
inline constexpr Function<Handle, unsigned*, unsigned*, unsigned*, unsigned*> remapped_rows{
    "nvmlDeviceGetRemappedRows"};
inline constexpr GetNumber retirement_pending{"nvmlDeviceGetRetiredPagesPendingStatus"};
inline constexpr GetNumber replays{"nvmlDeviceGetPcieReplayCounter"};
inline constexpr Function<EventSet*> create_events{"nvmlEventSetCreate"};
inline constexpr Function<Handle, std::uint64_t, EventSet> register_events{"nvmlDeviceRegisterEvents"};
inline constexpr Function<EventSet, EventData*, unsigned> next_event{"nvmlEventSetWait_v2"};
inline constexpr Function<EventSet> free_events{"nvmlEventSetFree"};

inline constexpr GetNumberOf temperature{"nvmlDeviceGetTemperature"};
inline constexpr GetNumber power{"nvmlDeviceGetPowerUsage"};
inline constexpr GetNumberOf clock{"nvmlDeviceGetClockInfo"};
inline constexpr Function<Handle, std::uint64_t*> clock_reasons{"nvmlDeviceGetCurrentClocksThrottleReasons"};
inline constexpr Function<Handle, Utilization*> utilization{"nvmlDeviceGetUtilizationRates"};
inline constexpr GetNumber generation{"nvmlDeviceGetCurrPcieLinkGeneration"};
inline constexpr GetNumber width{"nvmlDeviceGetCurrPcieLinkWidth"};
inline constexpr Function<Handle, unsigned*, Process*> processes{"nvmlDeviceGetComputeRunningProcesses_v3"};

}  // namespace shakedown::inventory::nvml
