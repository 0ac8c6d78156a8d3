#include "backend/gpu/sharing.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "backend/gpu/nccl.hpp"

namespace shakedown::gpu {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): the environment is written only before threads start
void set_default(const char* name, const std::string& value) {
  if (setenv(name, value.c_str(), /*replace=*/0) != 0) throw InternalError{"cannot set {}", name};
}

bool is_set_to(const char* name, std::string_view value) {
  const char* found = std::getenv(name);
  return found != nullptr && found == value;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

void prepare_sharing(const Position& process) {
  // Every version accepts processes on one GPU if it takes them for different hosts. A user who turns on the
  // library's own support wants them to find each other's memory instead.
  if (process.local_processes > 1 && !is_set_to("NCCL_MULTI_RANK_GPU_ENABLE", "1")) {
    set_default("NCCL_HOSTID", text("shakedown-{}-{}", process.process, getpid()));
  }
  if (process.local_processes == process.processes) {
    set_default("NCCL_SOCKET_IFNAME", "lo");
    set_default("NCCL_IB_DISABLE", "1");
  }
  // The kernels of one process's ranks wait for each other, so they must all fit on the GPU at once, and no
  // stream may queue behind another rank's in the same hardware channel.
  set_default("NCCL_MULTI_RANK_GPU_ENABLE", "1");
  set_default("NCCL_MAX_CTAS", "8");
  set_default("NCCL_NVLS_ENABLE", "0");
  set_default("CUDA_DEVICE_MAX_CONNECTIONS", "32");
  // Loading everything takes seconds, which a process that has one rank need not spend.
  if (process.local_processes == 1) set_default("CUDA_MODULE_LOADING", "EAGER");
}

void require_sharing_within_process() {
  if (const auto reason = nccl::lacks(nccl::ranks_sharing_gpu)) {
    throw CannotRun{"{}; start one process for each rank instead (mpirun -np N ... --share-gpu)", *reason};
  }
  // Loading a kernel at its first launch waits for running ones, which may be waiting for that very rank.
  if (!is_set_to("CUDA_MODULE_LOADING", "EAGER")) {
    throw CannotRun{"several ranks of one process on one GPU could deadlock: set CUDA_MODULE_LOADING=EAGER"};
  }
}

}  // namespace shakedown::gpu
